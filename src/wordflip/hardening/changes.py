"""A figure before and after hardening, on the same rows, and how sure its change is."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple, Self

from wordflip.analysis.intervals import (
    Estimate,
    chance_of_as_many,
    mean_interval,
    paired_share_interval,
)
from wordflip.analysis.measures import moved

PROBABLE = 0.2
"""The one-sided p-value at which a change is probable, though it is not shown."""


class BeforeAfter(NamedTuple):
    title: str
    before: float
    after: float
    change: Estimate
    rose: int = 0
    fell: int = 0
    """The rows on which it did each."""

    @classmethod
    def of(cls, title: str, before: Sequence[float], after: Sequence[float]) -> Self | None:
        """Each row has a share, or a yes or no. Without rows there is no figure."""
        steps = [float(new) - float(old) for old, new in zip(before, after, strict=True)]
        binary = {*before, *after} <= {0, 1}
        change = paired_share_interval(before, after) if binary else mean_interval(steps)
        if change is None:
            return None
        rose, fell = sum(step > 0 for step in steps), sum(step < 0 for step in steps)
        return cls(title, fmean(before), fmean(after), change, rose, fell)

    def rises(self, level: float = PROBABLE, by: float = 0.0) -> bool:
        """Say whether it rose by more than `by`, with a sign test's p-value of `level` or less."""
        p_value = chance_of_as_many(self.rose, self.rose + self.fell, 0.5)
        return self.change.value > by + 1e-9 and p_value <= level

    def falls(self, level: float = PROBABLE, by: float = 0.0) -> bool:
        p_value = chance_of_as_many(self.fell, self.rose + self.fell, 0.5)
        return -self.change.value > by + 1e-9 and p_value <= level

    @property
    def moved(self) -> str:
        return moved(self.before, self.after, self.change)

    def to_dict(self) -> dict[str, Any]:
        change, low, high, rows = self.change
        shares = {"title": self.title, "before": self.before, "after": self.after}
        return shares | {"change": change, "low": low, "high": high, "rows": rows}
