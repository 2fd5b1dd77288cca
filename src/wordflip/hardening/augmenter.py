"""Makes the heavily edited copies that a transformer is trained on.

An audit's search would cost tens of queries a row. This scores each word once, alone, aims random
edits at the words that speak for the row's class, and keeps the hardest of a few such copies.
"""

import math
import random
from collections.abc import Callable, Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from wordflip.candidates.everyday.slips import any_slip
from wordflip.core.text import Edit, Edits, ModelInput, render
from wordflip.engine.limits import TYPOS
from wordflip.hardening.copies import Copier
from wordflip.hardening.inputs import LabelledRow
from wordflip.language.base import cased_like
from wordflip.language.segments import word_spans
from wordflip.language.tokens import WORD

Scorer: TypeAlias = Callable[[Sequence[ModelInput]], NDArray[np.float64]]
"""Gives a row of logits or log-probabilities for each text."""

EDITED_SHARE, FEWEST_EDITS = 0.3, 2
"""The share of a row's words that one copy edits. An audit edits far fewer, but with more care."""
WITH_FRAMING, WITH_FINDING, WITH_WIDE_EDIT = 0.8, 0.5, 0.05
"""The shares of copies that get each."""
RANDOM_FRAMINGS, LONGEST_RANDOM_FRAMING = 0.6, 5
"""The share of framings whose words are taken from another row, and the most words."""
TELLING = 2.0
"""The score, in standard deviations, of a word that would give a framing a class of its own."""
ROWS_SCORED = 5000


class Augmenter:
    def __init__(self, rows: Sequence[LabelledRow], copier: Copier, score: Scorer) -> None:
        self._rows, self._copier, self._score = rows, copier, score
        self._word_scores: dict[str, list[float]] = {}

    def score_words(self, on_row: Callable[[int, int], None]) -> None:
        """Measure how far each word and framing, by itself, moves the model towards each class."""
        rows, found = self._rows[:ROWS_SCORED], set[str]()
        for at, row in enumerate(rows):
            on_row(at, len(rows))
            edits = self._copier.everyday_edits(row.example.text)
            found.update(*map(_scored_words, chain(edits.framings, *edits.choices)))
        if words := sorted(found - {""}):
            scores = self._score([rows[0].example.model_input(word) for word in words])
            scores = scores - scores.mean(axis=1, keepdims=True)
            scores -= np.median(scores, axis=0)
            scores /= scores.std() or 1
            self._word_scores = dict(zip(words, scores.tolist(), strict=True))

    def hardest_copies(
        self, rows: Sequence[LabelledRow], cuts: Sequence[Edits], tries: int, rng: random.Random
    ) -> list[ModelInput]:
        """Make a few copies of each row, and return the one on which its class scores lowest."""
        copies = [
            row.example.model_input(self.edited_copy(row, rng, cut))
            for row, cut in zip(rows, cuts, strict=True)
            for _ in range(tries)
        ]
        if tries == 1 or not copies:
            return copies
        scores = self._score(copies)
        scores = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        labels = np.repeat([row.label for row in rows], tries)
        worst = scores[np.arange(len(copies)), labels].reshape(-1, tries).argmin(axis=1)
        return [copies[row * tries + which] for row, which in enumerate(worst)]

    def edited_copy(self, row: LabelledRow, rng: random.Random, cut: Edits = ()) -> str:
        """Make a random copy of a row. `cut` is a deletion that it must have as well."""
        copier, text, chosen = self._copier, row.example.text, list(cut)
        choices, framings, wide, _ = copier.everyday_edits(text)
        language = copier.detector(text)

        def add(edit: Edit) -> bool:
            if fits := not any(map(edit.overlaps, chosen)) and copier.is_neutral(row, edit):
                chosen.append(edit)
            return fits

        def harm(edit: Edit) -> float:
            """Gumbel noise is added, so that taking the greatest samples from their softmax."""
            old, new = map(self._word_scores.get, _scored_words(edit))
            lost = (old[row.label] if old else 0) - (new[row.label] if new else 0)
            return lost - math.log(rng.expovariate(1) or 1)

        if rng.random() < WITH_FINDING and (finding := copier.finding_in(row, rng)):
            add(finding)
        if wide and rng.random() < WITH_WIDE_EDIT:
            add(rng.choice(wide))
        if framings and rng.random() < WITH_FRAMING:
            reworded = rng.random() < RANDOM_FRAMINGS and self._reworded(rng.choice(framings), rng)
            add(reworded or max(framings, key=harm))
        left = max(FEWEST_EDITS, round(EDITED_SHARE * language.count_words(render(text, cut))))
        for edit in sorted(map(rng.choice, choices), key=harm, reverse=True):
            if edit.family == "slips":  # any slip, and not only the few that an audit tries
                edit = Edit(*edit[:3], any_slip(edit.old, language, rng) or edit.new, edit.family)
            if not (left := left - add(edit)):
                break
        return render(text, chosen)

    def _reworded(self, framing: Edit, rng: random.Random) -> Edit | None:
        """Put another row's words into a framing, or the model would learn the list by heart."""
        start, end, old, new = framing
        words = list(WORD.finditer(new, 0, len(new) - len(old)))  # an opener ends in `old`
        text = rng.choice(self._rows).example.text
        spans = word_spans(text)
        first = rng.randrange(len(spans) or 1)
        taken = spans[first : first + rng.randint(1, LONGEST_RANDOM_FRAMING)]
        other = list(WORD.finditer(text, taken[0][0], taken[-1][1])) if taken else []
        telling = (max(self._word_scores.get(word[0].lower(), [0])) > TELLING for word in other)
        if not words or not other or any(telling):
            return None
        said = cased_like(words[0][0], text[other[0].start() : other[-1].end()])
        new = new[: words[0].start()] + said + new[words[-1].end() :]
        return Edit(start, end, old, new, framing.family, framing.kind)


def _scored_words(edit: Edit) -> tuple[str, str]:
    """Return what an edit takes out and puts in. Typos are too many to score, and count as 0."""
    old, new = edit.old.lower(), "" if edit.family in (*TYPOS, "evasion") else edit.new.lower()
    return ("", new.removesuffix(old).strip()) if edit.family == "framing" else (old, new)
