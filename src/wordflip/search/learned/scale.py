"""Puts class scores on a scale where the effects of words roughly add up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wordflip.core.goals import FLOOR, Goal, Scores, Threshold, log_odds
from wordflip.search.learned.tuning import TUNING

_LOG_FLOOR = math.log(FLOOR)


@dataclass(frozen=True)
class Scale:
    """Centred logits, with a saturating model's ceiling undone.

    A fine-tuned transformer's logits flatten as they near a ceiling, so there a large change
    of evidence shows as a tiny change of score. Stretching by atanh restores it. Stretching
    keeps the order of the classes, so a flip is still a change of sign.
    """

    independent: bool
    floor: float
    ceilings: tuple[float | None, ...]
    """For each class, when it is on top. None where there is no sign of one."""
    unit: float
    """The size of a typical text's evidence."""

    @classmethod
    def fit(cls, originals: Sequence[Scores], independent: bool) -> "Scale":
        real = (score for scores in originals for score in scores if _measured(score))
        classes = len(originals[0])
        scale = cls(independent, min(-6.0, min(real, default=0.0) - 1), (None,) * classes, 1.0)
        if not independent:
            points = np.array([scale.point(scores) for scores in originals])
            heights, tops = points.max(axis=1), points.argmax(axis=1)
            ceilings = tuple(_ceiling(heights[tops == top], heights) for top in range(classes))
            scale = replace(scale, ceilings=ceilings)
        squares = np.mean([scale.point(scores) ** 2 for scores in originals])
        size = math.sqrt(squares * classes / scale.freedom)
        return replace(scale, unit=max(size, 0.7 / len(originals)))

    @property
    def classes(self) -> int:
        return len(self.ceilings)

    @property
    def freedom(self) -> int:
        """The degrees of freedom of a point."""
        return self.classes if self.independent else self.classes - 1

    def point(self, scores: Scores) -> np.ndarray:
        logs = [score if _measured(score) else self.floor for score in scores]
        if self.independent:
            return np.array([log_odds(score) for score in logs]).clip(self.floor, -self.floor)
        centred = np.array(logs) - sum(logs) / len(logs)
        top = logs.index(max(logs))
        share = centred[top] / (self.ceilings[top] or math.inf)
        if share < 1e-6:
            return np.asarray(centred)
        # Past the knee the stretch goes on in a straight line, so no score is out of range.
        knee = 1 / TUNING.headroom
        height = math.atanh(min(share, knee)) + max(0.0, share - knee) / (1 - knee**2)
        return np.asarray(centred * (height / share))

    def edge(self, scores: Scores, labels_only: bool) -> float | None:
        """If scores say only that one class is on top, the least height that its point may have."""
        if self.independent or sum(map(_measured, scores)) > 1:
            return None
        if labels_only:
            return 0.0
        just_rounded = (score if _measured(score) else self.floor + 0.7 for score in scores)
        return float(self.point(tuple(just_rounded)).max())

    def routes(self, goal: Goal, scores: Scores) -> tuple[np.ndarray, np.ndarray]:
        """The ways to a flip from here: a direction for each, and the distance left along it."""
        point, axes = self.point(scores), np.eye(self.classes)
        if isinstance(goal, Threshold):
            sign = 1 if goal.applies else -1
            directions = axes[[goal.column]] * sign * self.classes / self.freedom
            distances = directions @ point - sign * log_odds(math.log(goal.cutoff))
            return directions, distances.clip(goal.shortfall(scores, not goal.applies))
        ranked = np.argsort(-point, kind="stable").tolist()
        held = next(c for c in ranked if not goal.seeks(c))
        rivals = [c for c in ranked if goal.seeks(c)][: TUNING.rival_classes]
        directions = axes[held] - axes[rivals]
        distances = directions @ point
        for at, rival in enumerate(rivals) if goal.confidence else ():
            # To be confident, a class must outweigh all the others together.
            stretch = point.max() / max(max(scores) - np.mean(np.clip(scores, self.floor, 0)), 1e-9)
            if (shortfall := max(1, stretch) * goal.shortfall(scores, rival)) > distances[at]:
                others = np.exp(np.array(scores) - max(scores)).clip(FLOOR) * (1 - axes[rival])
                directions[at], distances[at] = others / others.sum() - axes[rival], shortfall
        return directions, distances


def _measured(score: float) -> bool:
    """False for a probability that the model rounded to zero. True logits may lie lower still."""
    return abs(score - _LOG_FLOOR) > 0.3


def _ceiling(own: np.ndarray, everyone: np.ndarray) -> float | None:
    """Estimate the ceiling: just above the highest logit if texts crowd there, else far above."""
    heights = own if len(own) >= TUNING.enough_texts else everyone
    highest = float(heights.max())
    if len(heights) < TUNING.enough_texts or highest <= 0:
        return 1.1 * highest if highest > 3 else None  # only a very sure model is suspected
    crowding = float(np.quantile(heights, 0.75)) / highest
    return highest * (TUNING.headroom + 8 * max(0.0, 0.85 - crowding))
