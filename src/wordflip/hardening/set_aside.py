"""Scores a remedy on rows and messages that were set aside from its training.

They also set the model's sharpness: the factor on its logits, as in temperature scaling (Guo et
al., 2017).
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from wordflip.checks.offers import seeded_rng
from wordflip.core.errors import InputError
from wordflip.core.text import ModelInput, deletion, render
from wordflip.hardening.changes import BeforeAfter
from wordflip.hardening.inputs import LabelledRow, content_of
from wordflip.hardening.material import Material, Training
from wordflip.hardening.messages import MOST_COMPARED
from wordflip.language.segments import word_spans, words_in

ALWAYS = -1
"""The fold of what is never set aside."""
STYLED = 2
CLEAN, REWORDED = 0, 1 + STYLED
"""A row's probes are the row, its copies in the styles, and the row without its most telling word.
The last shows how sure a model is when someone says a thing in words that it does not know."""
SET_ASIDE = "Accuracy on the rows set aside"
TOLERANCE = 0.01
SOFTNESS = 0.3
"""In logits. An answer near the threshold counts as partly confident, which steadies a rate."""
SLACK = (0.001, 0.001, 0.003)
"""How far each rate may rise: on the rows, on them reworded, and on messages that fit no class."""
DOUBTFUL = 0.8
"""Above this chance of fitting a class, a confident answer to a message is welcome."""
FEWER_RIGHT, TAUGHT_MARGIN = 0.08, 0.6
BLUNTEST, SHARPEST, STEP = 0.3, 1.6, 0.02
"""The consistency loss leaves a transformer less sure of all, so its logits may have to grow."""


class Unseen(NamedTuple):
    """The logits on the log's first messages, which the new model was not taught."""

    before: np.ndarray
    after: np.ndarray
    in_scope: np.ndarray
    """For every message of the log, the chance that it fits a class."""


def fold_size(messages: int, folds: int) -> int:
    return min(MOST_COMPARED, math.ceil(messages / folds))


def folds_of(rows: Sequence[LabelledRow], count: int, seed: int) -> list[int]:
    """Give each row a fold, evenly within its class and with its repeats.

    A class's first row is in none, so that every training has every class.
    """
    folds: dict[tuple[str, ...], int] = {}
    met: set[int] = set()
    numbers = cycle(range(count))
    shuffled = seeded_rng(seed, "folds").sample(rows, len(rows))
    for example, label in sorted(shuffled, key=lambda row: row.label):
        if content_of(example) not in folds:
            folds[content_of(example)] = next(numbers) if label in met else ALWAYS
        met.add(label)
    if 0 not in folds.values():
        raise InputError("Each class has one text, so none can be set aside. Give TRAIN more rows.")
    return [folds[content_of(row.example)] for row in rows]


def probes_of(rows: Sequence[LabelledRow], material: Material) -> list[ModelInput]:
    uses: dict[str, Counter[int]] = defaultdict(Counter)
    for example, label in material.rows:
        for word in set(words_in(example.text)):
            uses[word][label] += 1

    def reworded(text: str, label: int) -> str:
        def telling(span: tuple[int, int]) -> float:
            counts = uses[text[slice(*span)].lower()]
            return counts[label] ** 2 / max(1, counts.total())

        spans = word_spans(text)
        return render(text, [deletion(text, *max(spans, key=telling))]) if spans[1:] else text

    probes: list[ModelInput] = []
    for example, label in rows:
        rng = seeded_rng(material.copier.seed, "probes", example.text)
        styled = [material.copier.styled(example.text, rng) for _ in range(STYLED)]
        probes += map(example.model_input, [example.text, *styled, reworded(example.text, label)])
    return probes


@dataclass(frozen=True)
class SetAside:
    """Compares logits that have a row for each of `probes_of` its rows."""

    labels: np.ndarray
    nothing: np.ndarray
    """The logits of doing nothing."""
    threshold: float
    unseen: Unseen | None = None

    def change(self, old: np.ndarray, new: np.ndarray, title: str = SET_ASIDE) -> BeforeAfter:
        """Compare accuracies, of which half is on the clean rows and half in the styles."""
        right = (self._right(logits) for logits in (old, new))
        scores = ((each[:, CLEAN] + each[:, 1:REWORDED].mean(axis=1)) / 2 for each in right)
        figure = BeforeAfter.of(title, *(each.tolist() for each in scores))
        assert figure is not None
        return figure

    def is_overconfident(self, new: np.ndarray, sharpness: float) -> bool:
        return self._wrong(new, sharpness)[0] > self._wrong(self.nothing, 1)[0] + TOLERANCE

    def sharpness(self, new: np.ndarray) -> float:
        """Find the highest factor at which confident mistakes do not rise.

        The reworded rows lower it only while few confident right answers are lost. They cannot show
        the mistakes that were taught, so with traffic they must fall, as far as that costs nothing.
        """
        before, after = self.unseen[:2] if self.unseen else (None, None)
        limits = np.add([*self._wrong(self.nothing, 1), self._without_class(before, 1)], SLACK)
        right = self._confident_right(self.nothing, 1)
        for factor in _factors(1.0):
            rates = [*self._wrong(new, factor), self._without_class(after, factor)]
            on_rows, reworded, on_traffic = rates <= limits
            lost = right - self._confident_right(new, factor - STEP)
            spare = self.unseen is not None and lost <= 0 and rates[1] > TAUGHT_MARGIN * limits[1]
            if on_rows and on_traffic and (reworded or lost > FEWER_RIGHT) and not spare:
                return factor
        return BLUNTEST

    def matching_sharpness(self, new: np.ndarray) -> float:
        """Find the highest factor at which the model is confident no more often than before.

        This is for few rows that the original was trained on, whose mistakes would be too rare to
        count. A model that is as accurate and as often confident makes no more confident mistakes.
        """
        old, weights = self.nothing, np.ones(len(new))
        if (unseen := self.unseen) is not None:
            old, new, weights = unseen.before, unseen.after, unseen.in_scope[: len(unseen.after)]
        limit = self._confident(old, 1) @ weights
        fitting = (f for f in _factors(SHARPEST) if self._confident(new, f) @ weights <= limit)
        return next(fitting, BLUNTEST)

    def _confident_right(self, logits: np.ndarray, sharpness: float) -> float:
        sure = self._confident(logits, sharpness).reshape(-1, REWORDED + 1)
        return float((self._right(logits) * sure)[:, CLEAN].mean())

    def _right(self, logits: np.ndarray) -> np.ndarray:
        answers = logits.argmax(axis=1).reshape(len(self.labels), -1)
        return np.asarray(answers == self.labels[:, None])

    def _wrong(self, logits: np.ndarray, sharpness: float) -> tuple[float, float]:
        """Return the rates of confident wrong answers: as the rows are, and reworded."""
        wrong = ~self._right(logits) * self._confident(logits, sharpness).reshape(-1, REWORDED + 1)
        return wrong[:, :REWORDED].mean(), wrong[:, REWORDED].mean()

    def _without_class(self, logits: np.ndarray | None, sharpness: float) -> float:
        """Estimate the share of messages that fit no class and get a confident answer."""
        if logits is None or self.unseen is None:
            return 0.0
        fits = self.unseen.in_scope[: len(logits)]
        outside = (1 - fits) * (fits < DOUBTFUL)
        return float((self._confident(logits, sharpness) * outside).mean())

    def _confident(self, logits: np.ndarray, sharpness: float) -> np.ndarray:
        top = softmax(sharpness * logits, axis=1).max(axis=1)
        return np.asarray(expit((logit(top) - logit(self.threshold)) / SOFTNESS))


def _factors(most: float) -> list[float]:
    return list(np.arange(most, BLUNTEST, -STEP).round(2).tolist())


def record_messages(training: Training, material: Material, unseen: Unseen, taught: range) -> None:
    """Note the answers to the unseen messages. `taught` has the places of those trained on."""
    fits = unseen.in_scope
    training.taught = int((fits[taught] >= 0.5).sum())
    training.without_class = len(taught) - training.taught
    rows = softmax(training.sharpness * unseen.after[:MOST_COMPARED], axis=1)
    for message, row, chance in zip(material.messages, rows, fits.tolist(), strict=False):
        training.unseen[message.id] = int(row.argmax()), float(row.max()), chance
