"""Computes the curves of success against the attacker's budget. A page's script draws them."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from wordflip.analysis.comparison import Comparison
from wordflip.analysis.measures import EVADED, TESTED_SUCCESS
from wordflip.core.results import Result
from wordflip.store.run import StoredRun

Plotted: TypeAlias = Sequence[tuple[StoredRun, Sequence[Result]]]
"""Runs, each with those of its results that are to be drawn."""

MOST_TICKS = 7


class CostAxis(NamedTuple):
    key: str
    title: str
    axis: str
    cap: str
    """The option that limits it. Nothing is known of success beyond that."""


COSTS = (
    CostAxis("queries", "Flips by query budget", "Queries per example", "max_queries"),
    CostAxis("edits", "Flips by number of edits", "Edits", "max_edits"),
)

OF_A_SENDER = CostAxis("queries", "Evaded, by query budget", "Queries per text", "max_queries")
"""A filter's only chart. The original's query counts, so the first try is the second."""


class Curve(NamedTuple):
    """The share of the tested examples that flipped at or below each cost."""

    costs: list[int]
    """Of each flip, in order."""
    total: int
    reach: int
    """The most that any example cost."""
    cap: int | None

    def share(self, limit: int) -> float | None:
        known = self.cap is None or limit <= max(self.cap, 1)
        return bisect_right(self.costs, limit) / self.total if known else None


class Chart(NamedTuple):
    """Curves on a shared axis that starts at 1, and is logarithmic unless it has every tick."""

    cost: CostAxis
    curves: list[Curve]
    ticks: list[int]


def _curve(cost: CostAxis, run: StoredRun, results: Sequence[Result]) -> Curve:
    tested = TESTED_SUCCESS.counting(results)
    flips = [result for result in tested if result.flipped]
    costs, spent = [len(flip.edits) for flip in flips], []
    if cost.key == "queries":
        costs = [flip.queries_to_flip or flip.queries for flip in flips]
        spent = [result.queries for result in tested]
    reach = max([1, *costs, *spent])
    return Curve(sorted(costs), len(tested), reach, run.manifest.settings.get(cost.cap))


def charts(runs: Plotted) -> list[Chart]:
    """Return a chart for each cost, or none if a run tested no text."""
    if of_filters := all(run.is_filter for run, _ in runs):
        runs = [(run, EVADED.counting(results)) for run, results in runs]
    if not all(TESTED_SUCCESS.counting(results) for _, results in runs):
        return []
    costs = (OF_A_SENDER,) if of_filters else COSTS
    curves = {cost: [_curve(cost, *run) for run in runs] for cost in costs}
    return [Chart(cost, each, _ticks(max(c.reach for c in each))) for cost, each in curves.items()]


def comparison_charts(comparison: Comparison) -> list[Chart]:
    return charts(list(zip(comparison.runs, comparison.counting(TESTED_SUCCESS), strict=True)))


def _ticks(reach: int) -> list[int]:
    """Return round numbers from 1, as close together as there is room for, and then `reach`."""
    if reach <= MOST_TICKS:
        return list(range(1, max(reach, 2) + 1))
    room = reach**0.88  # any further right, a label would run into the last one
    for leads in ((1, 2, 5), (1, 3), (1,)):
        steps = [lead * 10**power for power in range(len(str(reach))) for lead in leads]
        steps = [step for step in steps if step <= room]
        if len(steps) < MOST_TICKS:
            break
    return [*steps, reach]
