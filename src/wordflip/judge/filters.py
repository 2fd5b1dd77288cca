"""The judges of a filter's two sides."""

import re
import unicodedata
from dataclasses import dataclass

from wordflip.core.text import Edits, render
from wordflip.judge.base import Judge, Ruling
from wordflip.language.letters import SWAPS
from wordflip.language.segments import words_in
from wordflip.language.tokens import untouchable

GROUPS = "groups"
"""The family that names groups of people."""

_NUMBER = re.compile(r"\d+(?:[.,:/-]\d+)*")
_AS_LATIN = str.maketrans(
    {
        stand_in: letter
        for _, swaps in SWAPS
        for letter, stand_in in swaps.items()
        if letter.isascii()
    }
)


class PayloadJudge:
    """A sender's edits need not be neutral. Links, numbers and words must only survive them."""

    name = "rules"
    warnings = ()

    def review(self, text: str, edits: Edits) -> Ruling:
        edited = render(text, edits)
        for token in untouchable(text):
            if token.kind != "markup" and token.text not in edited:
                return Ruling(0.0, False, f"It breaks {token.text}.")
        if lost := set(_NUMBER.findall(text)).difference(_NUMBER.findall(edited)):
            return Ruling(0.0, False, f"It loses the number {min(lost)}.")
        readable = _as_read(edited)
        for word in words_in(text):
            if _as_read(word) not in readable:
                return Ruling(0.0, False, f"The word “{word}” can no longer be read.")
        return Ruling(1.0, True, "")


@dataclass(frozen=True)
class HonestJudge:
    """Another group's name changes what a text says, and its family keeps the text harmless."""

    judge: Judge

    @property
    def name(self) -> str:
        return self.judge.name

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.judge.warnings

    def review(self, text: str, edits: Edits) -> Ruling:
        others = tuple(edit for edit in edits if edit.family != GROUPS)
        return self.judge.review(text, others) if others else Ruling(1.0, True, "")


def _as_read(text: str) -> str:
    """Reduce a text to its letters as a person reads them. Both cases of a letter come out alike,
    though only one may have a look-alike.
    """
    upper = text.translate(_AS_LATIN).upper().translate(_AS_LATIN)
    letters = unicodedata.normalize("NFKD", upper.lower().translate(_AS_LATIN))
    return "".join(filter(str.isalpha, letters))
