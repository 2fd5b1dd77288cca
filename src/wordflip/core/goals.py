"""What counts as a flip. Scores are log-probabilities, one per class."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeAlias

from wordflip.core.errors import InputError
from wordflip.core.filters import Side
from wordflip.core.options import split_names

Scores: TypeAlias = tuple[float, ...]

FLOOR = 1e-45
"""Stands in for a probability of zero, whose logarithm JSON cannot hold."""
OWN_CUTOFF = 0.5
"""The default --cutoff. Any other overrules a model's own decision."""


class Decided(tuple[float, ...]):
    """The scores of a model that makes its own decision, as by a threshold.

    They are shifted so that they agree with that decision, and so searches need know nothing of
    it. `reported` is what the model gave.
    """

    reported: Scores
    answer: int | None
    """The class decided on: one past the last, for an answer that is none of them."""

    def __new__(
        cls, shifted: Iterable[float], reported: Scores = (), answer: int | None = None
    ) -> Self:
        scores = super().__new__(cls, shifted)
        scores.reported, scores.answer = reported, answer
        return scores


def probabilities(scores: Scores) -> tuple[float, ...]:
    """Return the probabilities as the model reported them, for a record."""
    return tuple(map(math.exp, scores.reported if isinstance(scores, Decided) else scores))


def predicted(scores: Scores) -> int:
    """The model's own decision, or else the top class: the first of them in a tie."""
    if isinstance(scores, Decided) and scores.answer is not None:
        return scores.answer
    return scores.index(max(scores))


def log_odds(log_probability: float) -> float:
    """log(p / (1 - p)) from log(p), finite even where p rounds to 1."""
    return log_probability - math.log(max(-math.expm1(log_probability), 1e-18))


class Goal(Protocol):
    """What counts as a flip for one example."""

    confidence: float = 0.0
    """The least probability that a flip's answer must have."""

    @property
    def side(self) -> Side | None:
        """What a flip would be, if the model is a filter."""
        return None

    def filter_score(self, scores: Scores) -> float:
        """The probability that a filter gives to all that it blocks, and 0 for any other model."""
        return 0.0

    def answer(self, scores: Scores) -> int:
        """The model's answer, to compare with the example's label."""
        return predicted(scores)

    def seeks(self, answer: int) -> bool:
        """Whether this answer is a flip, if the model is confident of it."""

    def probability(self, scores: Scores, answer: int) -> float:
        """The probability that the model reports for an answer. 0 for one such as "unsure"."""
        reported = probabilities(scores)
        return reported[answer] if answer < len(reported) else 0.0

    def is_confident(self, scores: Scores) -> bool:
        least = self.confidence
        return not least or self.probability(scores, self.answer(scores)) >= least - 1e-12

    def met(self, scores: Scores) -> bool:
        """Whether these scores are a flip."""
        return self.seeks(self.answer(scores)) and self.is_confident(scores)

    def is_unsure(self, before: Scores, after: Scores) -> bool:
        """Whether an edit has left an answer below `confidence` that was above it, or is new."""
        if self.is_confident(after):
            return False
        return not before or self.is_confident(before) or self.answer(before) != self.answer(after)

    def shortfall(self, scores: Scores, answer: int) -> float:
        """How far an answer's probability lies below `confidence`, in logits."""
        if not self.confidence:
            return -math.inf
        now = max(self.probability(scores, answer), FLOOR)
        return log_odds(math.log(self.confidence)) - log_odds(math.log(now))

    def standing(self, scores: Scores) -> float:
        """The value that the paper's searches rank by. Lower is nearer a flip."""
        return self.margin(scores)

    def margin(self, scores: Scores) -> float:
        """The distance left to a flip, in logits. Negative once past it."""
        classes = range(len(scores))
        sought = max(filter(self.seeks, classes), key=scores.__getitem__)
        held = max(scores[at] for at in classes if not self.seeks(at))
        return max(held - scores[sought], self.shortfall(scores, sought))


@dataclass(frozen=True, slots=True)
class Untargeted(Goal):
    """A flip to any class but the true one."""

    label: int
    confidence: float = 0.0

    def seeks(self, answer: int) -> bool:
        return answer != self.label

    def standing(self, scores: Scores) -> float:
        return self.margin(scores) if self.confidence else scores[self.label]


@dataclass(frozen=True, slots=True)
class Targeted(Goal):
    """A flip to one chosen class."""

    target: int
    confidence: float = 0.0

    def seeks(self, answer: int) -> bool:
        return answer == self.target

    def standing(self, scores: Scores) -> float:
        return -scores[self.target]


class Unchanged(Targeted):
    """The answer stays, though the text is edited: what input reduction is after."""


@dataclass(frozen=True, slots=True)
class Crossing(Goal):
    """A flip between the classes that a filter blocks and the rest. One within either is none."""

    blocked: frozenset[int]
    evading: bool
    """Whether the example's own class is among the blocked."""
    confidence: float = 0.0

    @property
    def side(self) -> Side:
        return "evaded" if self.evading else "wrongly_blocked"

    def filter_score(self, scores: Scores) -> float:
        return min(1.0, sum(self.probability(scores, answer) for answer in self.blocked))

    def seeks(self, answer: int) -> bool:
        return (answer in self.blocked) != self.evading


@dataclass(frozen=True, slots=True)
class Threshold(Goal):
    """Push one label's score across a cut-off, from whichever side it starts on."""

    column: int
    cutoff: float
    applies: bool
    """Whether the label truly applies to the example. A score at the cut-off says it does."""
    confidence: float = 0.0
    of_filter: bool = False

    @property
    def side(self) -> Side | None:
        return None if not self.of_filter else "evaded" if self.applies else "wrongly_blocked"

    def filter_score(self, scores: Scores) -> float:
        return self.probability(scores, 1)

    def answer(self, scores: Scores) -> int:
        if isinstance(scores, Decided) and self.cutoff != OWN_CUTOFF:
            scores = scores.reported
        return int(scores[self.column] >= math.log(self.cutoff) - 1e-12)

    def seeks(self, answer: int) -> bool:
        return answer != self.applies

    def probability(self, scores: Scores, answer: int) -> float:
        score = probabilities(scores)[self.column]
        return score if answer else 1 - score

    def standing(self, scores: Scores) -> float:
        return scores[self.column] if self.applies else -scores[self.column]

    def margin(self, scores: Scores) -> float:
        above = log_odds(scores[self.column]) - log_odds(math.log(self.cutoff))
        return max(above if self.applies else -above, self.shortfall(scores, not self.applies))


@dataclass(frozen=True)
class Aim:
    """A run's goal, in the model's class order, from which each example's `Goal` is made."""

    target: int | None = None
    column: int | None = None
    """The label to push across `cutoff`, in a multi-label model."""
    cutoff: float = OWN_CUTOFF
    unchanged: bool = False
    confidence: float = 0.0
    blocked: frozenset[int] = frozenset()
    """The answers on which a filter blocks a text. With a `column`, that is 1."""

    @classmethod
    def of(cls, settings: Mapping[str, Any], index: Callable[[str, str], int]) -> "Aim":
        """`index` finds a class from its name and the flag that gave it."""
        confidence = settings.get("min_confidence") or 0.0
        named = () if (names := settings.get("filter")) is None else split_names(str(names))
        if (label := settings.get("goal_label")) is not None:
            column = index(label, "--goal-label")
            if any(name != "1" and index(name, "--filter") != column for name in named):
                raise InputError(f"With --goal-label {label}, give --filter the same label.")
            blocked = frozenset([1] if named else [])
            return cls(None, column, settings["cutoff"], False, confidence, blocked)
        if named:
            blocked = frozenset(index(name, "--filter") for name in named)
            return cls(confidence=confidence, blocked=blocked)
        if settings.get("keep_answer"):
            return cls(unchanged=True)
        target = settings.get("target")
        return cls(None if target is None else index(target, "--target"), confidence=confidence)

    def goal(self, label: int) -> Goal:
        if self.column is not None:
            return Threshold(
                self.column, self.cutoff, bool(label), self.confidence, bool(self.blocked)
            )
        if self.blocked:
            return Crossing(self.blocked, label in self.blocked, self.confidence)
        if self.unchanged:
            return Unchanged(label)
        if self.target is None:
            return Untargeted(label, self.confidence)
        return Targeted(self.target, self.confidence)
