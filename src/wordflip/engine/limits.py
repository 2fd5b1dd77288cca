"""Limits on what an adversarial text may be, always measured against the original."""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import TypeAlias

from wordflip.core.text import REWRITES, Edit, Edits, render
from wordflip.language.base import Language
from wordflip.language.choice import LanguageDetector
from wordflip.language.segments import word_spans
from wordflip.language.tokens import as_whole_words

TYPOS = ("misspellings", "slips")
"""The families that are spread thinly."""
USERS_FRAMINGS = ("opener", "sign-off")
"""The kinds of edit in the family `traffic` that count as framings."""
FEWEST_EDITS, EDIT_SHARE, MOST_EDITS = 3, 0.05, 10
TYPOS_APART = 3
"""Words from one typo to the next."""
THREE_TYPOS_APART = 18
"""Words from the first of any three typos to the third."""
WORDS_FOR_TWO_TYPOS = 7
WORDS_FOR_A_TYPO = 30
"""In a text with more than two."""
WORDS_FOR_TWO_FRAMINGS = 40
"""A short text with both a greeting and a sign-off is mostly frame."""
Similarity: TypeAlias = Callable[[str, Sequence[str]], Sequence[float]]
"""The cosine similarity of each of some texts to an original."""


def everyday_edit_limit(words: int) -> int:
    return min(MOST_EDITS, max(FEWEST_EDITS, int(EDIT_SHARE * words + 1e-9)))


class Spread:
    """Whether a set of edits is spread thinly enough over one text."""

    def __init__(self, text: str) -> None:
        self._starts = [a for a, b in word_spans(text) if any(map(str.isalnum, text[a:b]))]

    def thin(self, edits: Edits) -> bool:
        if len(edits) > 1 and any(e.family == REWRITES and _crowded(e, edits) for e in edits):
            return False
        most_framings = 1 if len(self._starts) < WORDS_FOR_TWO_FRAMINGS else 2
        if sum([e.family == "framing" or e.kind in USERS_FRAMINGS for e in edits]) > most_framings:
            return False
        if len(mistyped := [*filter(_is_typo, edits)]) < 2:
            return True
        slips = [edit.new.lower() for edit in edits if edit.family == "slips"]
        if len(set(slips)) < len(slips):  # a finger does not slip twice in the same way
            return False
        typos = sorted(bisect_right(self._starts, edit.end - 1) for edit in mistyped)
        return (
            len(self._starts) >= WORDS_FOR_TWO_TYPOS
            and len(typos) <= max(2, len(self._starts) / WORDS_FOR_A_TYPO)
            and all(b - a >= TYPOS_APART for a, b in pairwise(typos))
            and all(c - a >= THREE_TYPOS_APART for a, c in zip(typos, typos[2:], strict=False))
        )


def whole_word(word: str) -> re.Pattern[str]:
    """Matches the word or phrase in any letter case, but not inside a longer word."""
    return re.compile(as_whole_words(re.escape(word)), re.IGNORECASE)


@dataclass(frozen=True)
class Constraints:
    """A run's limits. All are inclusive."""

    max_edits: int | None = None
    max_changed: float | None = None
    protected: tuple[re.Pattern[str], ...] = ()
    min_similarity: float | None = None
    similarity: Similarity | None = None
    detector: LanguageDetector = LanguageDetector()  # noqa: RUF009 (it is frozen)
    everyday: bool = False
    round_up: bool = False

    @property
    def is_free(self) -> bool:
        """Whether any edits at all are allowed."""
        limits = (self.max_edits, self.max_changed, self.min_similarity)
        return limits == (None,) * 3 and not self.protected and not self.everyday

    def on(self, text: str) -> "Limits":
        """Work out these limits for one text."""
        language = self.detector(text)
        most = len(text) if self.max_edits is None else self.max_edits
        if self.everyday and self.max_edits is None:
            most = min(most, everyday_edit_limit(language.count_words(text)))
        if self.max_changed is not None:
            # The nudge keeps 0.29 * 100 from rounding down to 28.
            share = self.max_changed * language.count_words(text)
            most = min(most, math.ceil(share - 1e-9) if self.round_up else int(share + 1e-9))
        limited = (self.max_edits, self.max_changed, self.min_similarity) != (None,) * 3
        mask = bytearray(2 * len(text) + 1 if self.protected else 0)
        for pattern in self.protected:
            for start, end in (match.span() for match in pattern.finditer(text) if match[0]):
                mask[2 * start + 1 : 2 * end] = b"\x01" * (2 * (end - start) - 1)
        protected = bytes(mask) if any(mask) else b""
        spread = Spread(text) if self.everyday else None
        return Limits(
            self, text, language, most, protected, bool(protected or limited or spread), spread
        )


@dataclass(frozen=True, slots=True)
class Limits:
    """The constraints on one text."""

    constraints: Constraints
    text: str
    language: Language
    max_edits: int
    protected: bytes
    """A byte for each gap and each character in turn, 1 where protected. Empty if none is."""
    binding: bool
    """False if there is nothing to check."""
    spread: Spread | None = None

    def touches_protected(self, start: int, end: int, new: str = "") -> bool:
        """Whether an edit changes a protected span, inserts in it, or runs on into its letters."""
        if start < end:
            return self.protected.find(1, 2 * start + 1, 2 * end) >= 0
        joins_left = (self.text[start - 1 : start] + new[:1]).isalnum() and new and start
        joins_right = (new[-1:] + self.text[end : end + 1]).isalnum() and new
        return (
            self.protected.find(1, 2 * start - bool(joins_left), 2 * end + 1 + bool(joins_right))
            >= 0
        )

    def size(self, edits: Edits) -> int:
        return sum([edit.size or self.language.size_of(edit) for edit in edits])

    def permitted(self, options: Sequence[Edit]) -> Edits:
        """The options that leave protected spans alone, and are not too large by themselves."""
        fitting = (edit for edit in options if edit.size <= self.max_edits)
        if not self.protected:
            return tuple(fitting)
        return tuple(edit for edit in fitting if self._spares_protected(edit))

    def _spares_protected(self, edit: Edit) -> bool:
        """A rewrite may span what is protected, if it repeats that exactly."""
        if not self.touches_protected(edit.start, edit.end, edit.new):
            return True
        if edit.family != REWRITES:
            return False
        sides = self.text, render(self.text, (edit,))
        return all(
            Counter(m[0] for m in pattern.finditer(sides[0]) if m[0])
            <= Counter(m[0] for m in pattern.finditer(sides[1]))
            for pattern in self.constraints.protected
        )

    def fit(self, edits: Edits) -> bool:
        """Whether a set meets every constraint that takes no model to check."""
        return (
            0 < self.size(edits) <= self.max_edits
            and (not self.protected or len(self.permitted(edits)) == len(edits))
            and (self.spread is None or self.spread.thin(edits))
            and not any(starmap(Edit.overlaps, pairwise(sorted(edits))))
        )

    def allow(self, edit_sets: Sequence[Edits]) -> list[bool]:
        """For each edit set, whether its final text meets every constraint."""
        if not self.binding:
            return [0 < len(edits) <= self.max_edits for edits in edit_sets]
        allowed = [self.fit(edits) for edits in edit_sets]
        least, similarity = self.constraints.min_similarity, self.constraints.similarity
        if least is not None and similarity is not None and any(allowed):
            rows = [row for row, ok in enumerate(allowed) if ok]
            found = similarity(self.text, [render(self.text, edit_sets[row]) for row in rows])
            for row, value in zip(rows, found, strict=True):
                allowed[row] = value >= least
        return allowed


def _crowded(rewrite: Edit, edits: Edits) -> bool:
    """Whether another edit is a rewrite, or adjoins this one and was fitted to its old words."""
    others = (edit for edit in edits if edit is not rewrite)
    return any(
        edit.family == REWRITES or (edit.start <= rewrite.end and rewrite.start <= edit.end)
        for edit in others
    )


def _is_typo(edit: Edit) -> bool:
    return edit.family in TYPOS or (edit.family, edit.kind) == ("traffic", "spelling")
