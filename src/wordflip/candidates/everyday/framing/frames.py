"""The lines that go before or after a text, from a pack's framings.toml."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile, zip_longest

from wordflip.candidates.everyday.genre import asks, genre_of
from wordflip.candidates.everyday.writing import Style, Writing, word_set
from wordflip.core.text import Edit
from wordflip.language.names import Person
from wordflip.language.pack_format import Framings
from wordflip.language.segments import UNSPACED
from wordflip.language.tokens import ADDRESS, FULL_WIDTH

LONGEST_VERDICT = 60
"""The most words in a text that an opener such as "All in all" suits."""
GRAMMATICAL = 5.6
"""The Zipf frequency from which a word is taken for a function word."""

_WORDLESS = [
    Framings.Group(kind="link", at="tail", lines=["https://example.com", "www.example.org"]),
    Framings.Group(kind="link digits", at="tail", lines=["https://www.example.net/a7Xk2"]),
    Framings.Group(kind="mention", at="start", lines=["@mk_1987", "@lv_jz"]),
    Framings.Group(kind="mention", at="tail", lines=["@mk_1987"]),
    Framings.Group(kind="emoji", at="tail", lines=["👀", "💬"]),
]
"""These suit any language whose pack has no group of the same kind."""
_WIDE = re.compile(f"[{FULL_WIDTH}]")
_ADDRESS = re.compile(f"({ADDRESS})")
_GREETINGS = word_set("hi hello hey dear greetings")
# A text that has an opener already takes no second one.
_OPENERS = _GREETINGS | word_set(
    """honestly well so ok okay frankly anyway basically actually seriously overall look but and yet
    yes no oh wow however also still unfortunately sadly thanks please"""
)
_WRITER = word_set("i i'm i've i'd i'll me my we we've our us")


def frames(writing: Writing) -> Iterator[Edit]:
    """Yield one line of each group in turn, so that the first few differ most."""
    own = writing.language.framings.group
    wordless = (group for group in _WORDLESS if all(group.kind != each.kind for each in own))
    frame = _Frame(writing)
    each = [list(frame.edits(group)) for group in (*own, *wordless) if frame.takes(group)]
    return (edit for turn in zip_longest(*each) for edit in turn if edit)


class _Frame:
    def __init__(self, writing: Writing) -> None:
        self._writing = writing
        self._genre = genre_of(writing)
        self._people = writing.language.names.people(writing.seed)
        self._turn = writing.seed >> 8
        self._first = self._first_sentence()
        self._lowered = self._lowered_capital()
        self._stop = self._missing_stop()

    def takes(self, group: Framings.Group) -> bool:
        opening = self._writing.word(0) if self._writing.english else ""
        if "greeting" in group.kind and opening in _GREETINGS:
            return False
        if group.at == "lead" and (self._lowered is None or (group.first and opening in _OPENERS)):
            return False
        return (not group.fits or self._genre in group.fits) and group.first in self._first

    def edits(self, group: Framings.Group) -> Iterator[Edit]:
        thanked = "thank" in self._writing.text[-40:].lower()
        for line in group.lines:
            if thanked and "thank" in line.lower():
                continue
            if "{" not in line:
                yield self._placed(line, group.at, group.kind)
                continue
            # A step with no factor in common with their number reaches every origin and gender.
            self._turn += 7
            turn = self._turn % max(1, len(self._people))
            for person in self._people if group.each else self._people[turn : turn + 1]:
                yield self._placed(_filled(line, person), group.at, f"{group.kind} {person.kind}")

    def _placed(self, line: str, at: str, kind: str) -> Edit:
        writing, text = self._writing, self._writing.text
        line = _styled(line, writing.style)
        if at == "lead" and self._lowered:
            return Edit(0, 1, text[0], f"{line} {self._lowered}", "", kind, 1)
        if at in ("start", "lead"):
            return Edit(0, 0, "", line + _gap(line, text, writing), "", kind, 1)
        stop = self._stop if at == "end" and line[0] not in "-(" else ""
        new = stop + _gap(text + stop, line, writing) + line
        return Edit(len(text), len(text), "", new, "", kind, 1)

    def _first_sentence(self) -> tuple[str, ...]:
        """List the values of a group's `first` that the first sentence meets."""
        writing = self._writing
        words = [writing.word(at) for at in range(min(len(writing.tokens), LONGEST_VERDICT))]
        sentence = list(takewhile(lambda word: word not in (".", "!", "?"), words))
        if writing.word(len(sentence)) == "?" or (asks(writing) and self._genre == "request"):
            return "", "question"
        verdict = _WRITER.isdisjoint(sentence) and len(writing.words) <= LONGEST_VERDICT
        return ("", "statement", "verdict") if verdict else ("", "statement")

    def _lowered_capital(self) -> str | None:
        """Return the first letter in lower case, "" if it stays, or None if no opener fits."""
        writing, first = self._writing, self._writing.tokens[0]
        word = writing.word(0).partition("'")[0]
        if first.kind != "word" or first.start > 0:
            return None if writing.english or first.text[0].isupper() else ""
        pronoun = writing.english and word == "i"
        if not first.text[0].isupper() or pronoun or first.text[1:2].isupper() or writing.upper:
            return ""
        language, names = writing.language, writing.language.names
        if not writing.english:
            # Only a very common word is sure to be neither a name nor a noun.
            agreement = language.settings.agreement
            named = writing.is_capitalised(1) and not (agreement and agreement.noun_capitals)
            return None if named or language.zipf(word) < GRAMMATICAL else first.text[0].lower()
        if word in names.first_names and word not in names.doubtful:
            return ""
        plain = word in language.stopwords or language.is_ordinary(word.partition("-")[0])
        if plain and writing.is_capitalised(1):  # a title, or the start of a name
            return None if word in language.stopwords else ""
        return first.text[0].lower() if plain else ""

    def _missing_stop(self) -> str:
        writing = self._writing
        if writing.tokens[-1].kind != "word" or writing.text[-1].isspace():
            return ""
        if UNSPACED.match(writing.text[-1]) and not writing.english:
            return "。" if _WIDE.match(writing.text[-1]) else ""  # Thai has no full stop
        opening = max(at for at in range(len(writing.tokens)) if writing.opens_sentence(at))
        return " " * writing.spaced + ("?" if asks(writing, opening) else ".")


@lru_cache(maxsize=4096)
def _styled(line: str, style: Style) -> str:
    parts = enumerate(_ADDRESS.split(line))
    return "".join(part if odd % 2 else style.applied(part) for odd, part in parts)


def _gap(before: str, after: str, writing: Writing) -> str:
    """Return the space between two parts. Chinese and Japanese have one only before an address."""
    wide = not writing.english and _WIDE.match(before[-1])
    closed = wide and (_WIDE.match(after[0]) or not before[-1].isalpha())
    closed = closed and not _ADDRESS.match(after)
    return "" if closed or before[-1].isspace() or after[0].isspace() else " "


def _filled(line: str, person: Person) -> str:
    handle = f"{person.first}_{person.last}".lower()
    for slot, name in (("{first}", person.first), ("{last}", person.last), ("{handle}", handle)):
        line = line.replace(slot, name)
    return line
