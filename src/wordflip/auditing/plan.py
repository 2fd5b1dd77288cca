"""Divides an audit's queries among its steps, and fits the audit to `--budget`."""

from bisect import bisect_right
from dataclasses import dataclass, fields, replace
from typing import Self

FEWEST_TEXTS = 20
"""Attacked texts, below which no rules are sought."""
SMALLEST_BUDGET = 40
ASKED_SHARE = 1 / 3
"""The most of a budget that goes to the styles and the traffic that were asked for."""
WEAK, HIGHEST_PRICE = 0.35, 4
"""One more flip says little of a model that single edits have flipped on this share of its texts.
So its search gives up sooner: a query must promise up to so many times more than usual."""
WINDOW_CALLS = 20
"""The calls that a query takes behind a guard's windows, roughly."""
MOST_ROWS = 20_000
FILTER_PROBES, FILTER_SEARCH = 1100, 12
"""All that a filter's probes take, and the tries for each of its texts: a sender is to have 10."""
MOST_GROWTH = 10
"""A budget that the rows cannot use makes each step up to so many times larger."""


@dataclass(frozen=True)
class Plan:
    """The texts that each step may send. What one leaves goes to the next."""

    originals: int
    checks: int
    """That the model has not changed, and of flips that batching could have decided."""
    race: int
    chance: int
    confirming: int
    search: int
    """Only a budget holds it to this."""
    suggested: int
    forecast: int
    """And the traffic."""
    misses: int
    filter: int = 0
    """A sender's tactics one by one, and the words and groups that trip a filter."""

    @classmethod
    def for_rows(cls, rows: int, of_filter: bool = False) -> Self:
        if of_filter:  # rules are sought on the harmless half
            usual, search = cls.for_rows(rows), FILTER_SEARCH * rows
            half = replace(cls.for_rows(rows // 2), originals=rows, checks=usual.checks)
            return replace(half, search=search, filter=min(FILTER_PROBES, 5 * rows))
        rules = rows >= 1.25 * FEWEST_TEXTS
        return cls(
            originals=rows,
            checks=15 + rows // 8,
            race=rules * min(5 * rows, max(660, 2 * rows)),
            chance=round(1.5 * rows),
            confirming=rules * round(2.2 * rows),
            search=round(5 * rows),
            suggested=rules * (rows // 2),
            forecast=round(1.25 * rows),
            misses=round(0.6 * rows),
        )

    def fitted(self, budget: int) -> Self:
        """Scale the steps to a budget, so that what the rows leave of it buys precision."""
        fixed = self.originals + self.checks
        growth = min(MOST_GROWTH, max(0, budget - fixed) / (self.total - fixed))
        steps = (spec.name for spec in fields(self) if spec.name not in ("originals", "checks"))
        return replace(self, **{name: int(getattr(self, name) * growth) for name in steps})

    def query_price(self, flipped: int, attacked: int) -> float:
        """Return how much more than usual a query must promise. A budget to spare lowers that."""
        weakness = min(1, flipped / max(FEWEST_TEXTS, attacked) / WEAK)
        spare = max(1, self.search / self.for_rows(self.originals, bool(self.filter)).search)
        return (1 + (HIGHEST_PRICE - 1) * weakness**2) / spare

    @property
    def total(self) -> int:
        return sum(vars(self).values())

    @property
    def before_search(self) -> int:
        return self.race + self.chance + self.confirming + self.filter

    @property
    def after_search(self) -> int:
        return self.suggested + self.forecast + self.misses


def plan_of(
    rows: int, for_people: int, budget: int | None, calls_per_text: int, of_filter: bool
) -> Plan:
    """`for_people` is the texts that the forecasts and the traffic would take without a budget."""
    plan = Plan.for_rows(rows, of_filter)
    if budget is None:
        return replace(plan, forecast=for_people, filter=of_filter * FILTER_PROBES)
    budget //= calls_per_text
    usual = min(plan.forecast, for_people)
    forecast = min(for_people, usual + int(ASKED_SHARE * budget))
    return replace(replace(plan, forecast=0).fitted(budget - forecast), forecast=forecast)


def rows_for(budget: int, of_filter: bool = False) -> int:
    """Return the most rows that a budget can audit."""
    rows = range(1, MOST_ROWS + 1)
    return bisect_right(rows, budget, key=lambda n: Plan.for_rows(n, of_filter).total)
