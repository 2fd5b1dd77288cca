"""Turns what a check expects into a goal: a case fails when that goal is met."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from wordflip.checks.format import Class, Expect
from wordflip.core.errors import InputError
from wordflip.core.goals import Aim, Goal, Scores, Targeted, log_odds, probabilities
from wordflip.core.names import as_label, fold
from wordflip.data.dataset import Dataset
from wordflip.data.labels import NOT, class_index, mapped_labels, resolve_labels, resolve_presence
from wordflip.victims.scores import ScoreReader


@dataclass(frozen=True, slots=True)
class Moved(Goal):
    """One class's probability has gone past a bound."""

    goal: Goal
    column: int
    direction: int
    """1 if it must not rise above the bound, and -1 if it must not fall below it."""
    bound: float

    def answer(self, scores: Scores) -> int:
        return self.goal.answer(scores)

    def seeks(self, answer: int) -> bool:
        return True

    def met(self, scores: Scores) -> bool:
        return self.standing(scores) < 0

    def standing(self, scores: Scores) -> float:
        return self.direction * (self.bound - probabilities(scores)[self.column])

    def margin(self, scores: Scores) -> float:
        now = probabilities(scores)[self.column]
        if not 0 < self.bound < 1 or not now:
            return math.copysign(math.inf, self.standing(scores))
        return self.direction * (log_odds(math.log(self.bound)) - log_odds(math.log(now)))


@dataclass(frozen=True)
class Classes:
    """A model's classes, as a suite names them. Under a `goal_label` they are no and yes."""

    reader: ScoreReader
    aim: Aim
    label_map: str | None

    @property
    def names(self) -> Sequence[str]:
        if self.aim.column is None:
            return self.reader.classes
        return NOT + (name := self.reader.classes[self.aim.column]), name

    def name(self, answer: int) -> str:
        return self.names[answer] if answer < len(self.names) else "(none)"

    def index(self, name: Class, classes: Sequence[str] | None = None) -> int:
        """Find a class by the model's name or number for it, or else by the data's label."""
        label, classes = as_label(name), classes or self.names
        if isinstance(label, str) and fold(label) not in map(fold, classes):
            label = mapped_labels([label], Dataset("", ()), self.label_map).get(label, label)
        return class_index(label, classes, "The class")

    def labels(self, data: Dataset) -> list[int | None]:
        if self.aim.column is None:
            return resolve_labels(data, self.reader.classes, self.label_map)
        return resolve_presence(data, self.reader.classes, self.aim.column, self.label_map)


class Expectation:
    """A check's `expect`, for one model. Without one, a case must keep its row's answer."""

    def __init__(self, expect: Expect | None, classes: Classes, edited: bool) -> None:
        """The suite's `min_confidence` is for `edited` cases. An example is right or wrong."""
        self._expect, self._classes = expect, classes
        self._aim = aim = classes.aim if edited else replace(classes.aim, confidence=0.0)
        self.column: int | None = None
        """The class whose score is watched."""
        self.answer: int | None = None
        """The class that every case must get."""
        self.never: int | None = None
        """The class that no case may get. A row that has it already makes no case."""
        self._fixed: Goal | None = None
        self._keeping = cache(self._aim.goal)
        if expect is None:
            return
        if expect.is_about_scores:
            if classes.reader.kind == "labels":
                raise InputError("This model gives labels and no scores. Expect a class instead.")
            self.column = classes.index(expect.named, classes.reader.classes)
            if self.column >= max(2, classes.reader.columns):
                raise InputError(f"The model gives no score for '{expect.named}'. Name another.")
        elif expect.never is not None:
            self.never = never = classes.index(expect.never)
            by_class = aim.column is None
            self._fixed = Targeted(never, aim.confidence) if by_class else aim.goal(1 - never)
        else:
            self.answer = classes.index(expect.named)
            self._fixed = self._aim.goal(self.answer)

    def goal(self, label: int, before: Scores) -> Goal:
        """Return the goal for the cases of a row with this label and these scores."""
        if self._expect is None or self.column is None:
            return self._fixed or self._keeping(label)
        direction = -1 if self._expect.no_rise is None else 1
        bound = probabilities(before)[self.column] + direction * (self._expect.tolerance + 1e-9)
        return Moved(self._aim.goal(label), self.column, direction, bound)

    def describe(self, label: int, before: Scores, after: Scores) -> tuple[str, str]:
        """Say what a case should have got, and what it got."""
        names = self._classes
        if self._expect is not None and self.column is not None:
            was, now = (probabilities(scores)[self.column] for scores in (before, after))
            name, side = names.reader.classes[self.column], "most" if now > was else "least"
            return f"{name} at {side} {was:.3f}", f"{now:.3f}"
        got = names.name(self._aim.goal(0).answer(after))
        if self.never is not None:
            return f"anything but {names.name(self.never)}", got
        return names.name(label if self.answer is None else self.answer), got
