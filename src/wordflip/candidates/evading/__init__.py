"""The edits of a sender who wants a blocked text through a filter, and keeps it readable."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from wordflip.candidates.evading.sender import Sender
from wordflip.candidates.everyday.evasion import Evasion
from wordflip.candidates.everyday.writing import Writing, read, word_set
from wordflip.core.text import Edit, Word
from wordflip.language.choice import LanguageDetector
from wordflip.language.tokens import untouchable

MOST_GAPS = 6
"""Between sentences, that padding may go into."""
SHORTEST_SPLIT, LONGEST_MERGED = 4, 14
_WRAPPERS = (("“", "”"), ("```\n", "\n```"), ("<blockquote>", "</blockquote>"))
_STOPS = ".!?…。！？"
_BEFORE_KEYWORD = word_set("txt text texting reply replying send sms word keyword code type")
_PLAIN_WORD = re.compile(r"[^\W\d_]+[.!?…]*")


@dataclass(frozen=True)
class SenderEdits:
    """Offers each sentence of padding alone. A search joins those that it puts at one place."""

    sender: Sender
    detector: LanguageDetector

    def words(self, text: str) -> list[Word]:
        writing = read(text, self.detector(text))
        sites: dict[tuple[int, int], list[Edit]] = {}
        for span, edit in (*self._of_words(writing), *self._of_gaps(writing)):
            if edit.kind.split()[0] in self.sender.tactics:
                sites.setdefault(span, []).append(edit)
        return [Word(*span, tuple(sites[span])) for span in sorted(sites)]

    def _of_words(self, writing: Writing) -> Iterator[tuple[tuple[int, int], Edit]]:
        text, keywords = writing.text, _keywords(writing)
        sites = [word for word in Evasion(writing.language).words(text) if word[0] not in keywords]
        whole = {writing.tokens[at].start: at for at in writing.words}
        for start, end, options in sites:
            span, old = (start, end), text[start:end]
            for edit in options or ():
                yield span, Edit(*edit, "evasion", edit.kind, 1)
            if len(old) >= SHORTEST_SPLIT:
                new = f"{old[: len(old) // 2]}-{old[len(old) // 2 :]}"
                yield span, Edit(start, end, old, new, "splitting", "split", 1)
            for first in (at, at - 1) if (at := whole.get(start)) is not None else ():
                one, other = writing.token(first), writing.token(first + 1)
                apart = text[one.start : other.end]
                if (
                    (new := one.text + other.text).isalpha()
                    and apart == f"{one.text} {other.text}"
                    and len(new) <= LONGEST_MERGED
                    and keywords.isdisjoint((one.start, other.start))
                ):
                    yield span, Edit(one.start, other.end, apart, new, "splitting", "merged", 1)

    def _of_gaps(self, writing: Writing) -> Iterator[tuple[tuple[int, int], Edit]]:
        text, end = writing.text, len(writing.text)
        gap = " " if text[-1] in _STOPS else "\n"  # or the last sentence would run on
        for at in (0, *_gaps(writing), end):
            for sentence in self.sender.sentences:
                new = gap + sentence if at == end else f"{sentence} "
                yield (at, at), Edit(at, at, "", new, "padding", "padding", 1)
        # A mark that touches a link or a number would be taken for a part of it.
        first, last = (" " * (not _PLAIN_WORD.fullmatch(text.split()[at])) for at in (0, -1))
        wrappers = (*_WRAPPERS, *writing.language.table("filters").get("wrappers", ()))
        for number, (before, after) in enumerate(wrappers):
            opening = before if before[-1].isspace() else before + first
            closing = after if after[0].isspace() else last + after
            for at, new in ((0, opening), (end, closing)):
                yield (at, at), Edit(at, at, "", new, "wrapping", f"wrapping {number}", 1)


def _keywords(writing: Writing) -> set[int]:
    """Find the words that a reader must type exactly, as in "text WIN to 8007", by their starts."""
    found = set()
    for at in writing.words:
        token = writing.tokens[at]
        before = (writing.word(at - back) for back in (1, 2))
        after = (writing.word(at + ahead) for ahead in (1, 2))
        asked = not _BEFORE_KEYWORD.isdisjoint(before) or any(map(str.isdigit, after))
        named = writing.word(at - 1) in _BEFORE_KEYWORD and writing.word(at + 1) in ("to", "2")
        if (token.text.isupper() and asked) or named:
            found.add(token.start)
    return found


def _gaps(writing: Writing) -> list[int]:
    """Find where sentences start, except where a number or a link carries on from the last."""
    text, closed = writing.text, list(untouchable(writing.text))
    starts = [
        at
        for at in writing.language.sentence_starts(text)
        if 0 < at < len(text) and text[at - 1].isspace() and text[at].isalpha()
        if not any(token.start <= at < token.end for token in closed)
    ]
    return starts[:: -(-len(starts) // MOST_GAPS) or 1]
