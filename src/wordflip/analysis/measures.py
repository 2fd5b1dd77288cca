"""The headline figures, each with its confidence interval and its paired difference."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from wordflip.analysis.intervals import (
    LEVEL,
    Estimate,
    count_interval,
    mean_interval,
    paired_share_interval,
    share_interval,
)
from wordflip.core.filters import Side
from wordflip.core.results import Result
from wordflip.store.findings import Rate
from wordflip.store.sides import SIDE_METRICS
from wordflip.store.summary import METRICS, by_class, effective_size

FEWEST_TEXTS = 10
"""The fewest texts to judge a rate by. With no flip in fewer, it could still be 30%."""
_METRICS = METRICS | SIDE_METRICS


@dataclass(frozen=True)
class Measure:
    key: str
    """Its name in the summary."""
    title: str
    kind: Literal["share", "mean share", "count", "score"]
    over: str
    """Which examples count, in a word."""
    worse: int = 1
    """1 if a higher figure is worse for the model, and -1 if a lower one is."""
    tested_only: bool = False
    """Whether untested examples are left out, whatever the metric makes of them."""

    @property
    def name(self) -> str:
        """The name of the gate's check, which follows its flag."""
        return self.key.removeprefix("tested_")

    def of(self, result: Result) -> float | None:
        return None if self.tested_only and result.untested else _METRICS[self.key](result)

    def values(self, results: Sequence[Result]) -> list[float]:
        return [value for value in map(self.of, results) if value is not None]

    def counting(self, results: Iterable[Result]) -> list[Result]:
        return [result for result in results if self.of(result) is not None]

    def estimate(self, results: Sequence[Result]) -> Estimate | None:
        values, size = self.values(results), effective_size(self.counting(results))
        if self.kind == "share":
            return share_interval(values, size)
        return mean_interval(values, -(self.kind == "score"), size)

    def best(self, estimate: Estimate) -> float:
        """Return the end of the confidence interval that is best for the model."""
        return (estimate.low if self.worse > 0 else estimate.high) or 0

    def by_class(self, results: Sequence[Result]) -> dict[int, Estimate]:
        """Rank classes, worst first, by that end, so that one flip of one text is not first."""
        found = [(at, e) for at, rows in by_class(results).items() if (e := self.estimate(rows))]
        return dict(sorted(found, key=lambda each: (-self.worse * self.best(each[1]), each[1].n)))

    def difference(self, before: Sequence[Result], after: Sequence[Result]) -> Estimate | None:
        """Estimate the paired change. Both runs hold the same examples, and every one counts."""
        old, new, size = self.values(before), self.values(after), effective_size(before)
        if self.kind == "share":
            return paired_share_interval(old, new, size)
        return mean_interval((b - a for a, b in zip(old, new, strict=True)), size=size)

    def show(self, value: float | None) -> str:
        if value is None:
            return "-"
        return format(value, {"count": ",.1f", "score": ".3f"}.get(self.kind, ".1%"))

    def show_bounds(self, estimate: Estimate | None) -> str:
        if estimate is None or estimate.low is None:
            return ""
        return f"{self.show(estimate.low)} to {self.show(estimate.high)}"

    def show_difference(self, change: Estimate) -> str:
        """Format a change, as in "+4.0 points (+0.2 to +9.8)"."""
        value, bounds = self.difference_parts(change)
        return f"{value} ({bounds})" if bounds else value

    def difference_parts(self, change: Estimate) -> tuple[str, str]:
        scale, unit = (100, " points") if "share" in self.kind else (1, "")
        form = "+z.3f" if self.kind == "score" else "+z,.1f"
        shown = format(change.value * scale, form) + unit
        if change.low is None or change.high is None:
            return shown, ""
        return shown, f"{change.low * scale:{form}} to {change.high * scale:{form}}"


def rate_of(flips: Collection[bool], level: float = LEVEL) -> dict[str, Any]:
    """Return the fields of a `Rate`, given whether each text flipped."""
    flipped = sum(flips)
    rate, low, high, _ = count_interval(flipped, len(flips), level) if flips else (None,) * 4
    return {"applies_to": len(flips), "flipped": flipped, "rate": rate, "low": low, "high": high}


def estimate_of(rate: Rate | None) -> Estimate | None:
    if rate is None or rate.rate is None:
        return None
    return Estimate(rate.rate, rate.low, rate.high, rate.applies_to)


def with_interval(share: Estimate) -> str:
    return f"{share.value:.1%} (95% confidence interval {share.low:.1%} to {share.high:.1%})"


def moved(before: float, after: float, change: Estimate) -> str:
    """Describe the paired change of a share."""
    points, bounds = SUCCESS.difference_parts(change)
    return f"from {before:.1%} to {after:.1%} ({points}, 95% confidence interval {bounds})"


SUCCESS = Measure("success_rate", "Success rate", "share", "attacked")
"""The rate that papers report. It counts an untested text as one that resisted."""
TESTED_SUCCESS = Measure("tested_success_rate", "Success rate on tested texts", "share", "tested")
"""The rate that the reports show and the gate limits."""
ORIGINAL_ACCURACY = Measure("original_accuracy", "Original accuracy", "share", "labelled", -1)
ATTACKED_ACCURACY = Measure("attacked_accuracy", "Accuracy under attack", "share", "labelled", -1)
CHANGED = Measure("changed_share", "Words changed", "mean share", "flipped", -1)
QUERIES = Measure("queries_per_attack", "Queries per attack", "count", "attacked", -1)
SIMILARITY = Measure("similarity", "Similarity", "score", "flipped")

MEASURES = (SUCCESS, ORIGINAL_ACCURACY, ATTACKED_ACCURACY, CHANGED, QUERIES, SIMILARITY)
SHOWN = (TESTED_SUCCESS, *MEASURES[1:])
"""The figures on a page and in a comparison."""

EVADED = Measure("evaded", "Evaded", "share", "tested")
WRONGLY_BLOCKED = Measure("wrongly_blocked", "Wrongly blocked", "share", "tested")
BY_SIDE: dict[Side, Measure] = {"evaded": EVADED, "wrongly_blocked": WRONGLY_BLOCKED}
FILTER_MEASURES = (
    EVADED,
    WRONGLY_BLOCKED,
    Measure("evaded_at_1_try", "Evaded at the first try", "share", "tested"),
    Measure("evaded_without_edits", "Let through with no edit", "share", "labelled"),
    Measure("wrongly_blocked_without_edits", "Blocked with no edit", "share", "labelled"),
)
"""The figures by which two filters are compared. Each is of one side."""
