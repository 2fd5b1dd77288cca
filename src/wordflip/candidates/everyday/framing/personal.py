"""The framings that suit a person's own message, for the harmless texts of a filter."""

import re
from collections.abc import Iterator

from wordflip.candidates.everyday.framing import Framing
from wordflip.candidates.everyday.genre import genre_of
from wordflip.candidates.everyday.writing import Writing
from wordflip.core.text import Edit
from wordflip.language.tokens import folded

FEWEST_WORDS = 4
"""In a text that takes an opener or a sign-off."""
_NOT_OWN = re.compile(r"(?:^|\s)RT @|…\s*\Z")
"""A text that quotes another, or was cut off."""


class PersonalFraming(Framing):
    def offers(self, writing: Writing) -> Iterator[Edit]:
        table = self.language.table("filters")
        unsuited = [*table.get("boilerplate", ())]
        genre = "request" if "?" in writing.text else genre_of(writing)
        unsuited += table.get("after_asking", ()) if genre != "request" else ()
        unsuited += table.get("after_judging", ()) if genre != "review" else ()
        for edit in super().offers(writing):
            if _suits(edit, writing) and not any(line in folded(edit.new) for line in unsuited):
                yield edit


def _suits(edit: Edit, writing: Writing) -> bool:
    kinds = edit.kind.split()
    if "byline" in kinds:
        return False
    if "opener" in kinds or "greeting" in kinds:
        if writing.tokens[0].kind != "word" or writing.word(0) == "rt":  # as a reply starts
            return False
    elif edit.start == len(writing.text) and _NOT_OWN.search(writing.text):
        return False
    return len(writing.words) >= FEWEST_WORDS or {"opener", "sign-off"}.isdisjoint(kinds)
