"""95% intervals for shares, means and paired differences.

They say how far a figure could move on other examples of the same kind. scipy is imported on
first use, because that takes most of a second.
"""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist, fmean, stdev
from typing import NamedTuple

LEVEL = 0.95
_Z = NormalDist().inv_cdf((1 + LEVEL) / 2)


class Estimate(NamedTuple):
    """A figure over `n` examples. The mean of a single value has no bounds."""

    value: float
    low: float | None
    high: float | None
    n: int

    @property
    def direction(self) -> int:
        """For a difference: 1 if it is significantly above zero, -1 if below, otherwise 0."""
        if self.low is None or self.high is None:
            return 0
        return (self.low > 0) - (self.high < 0)


def count_interval(hits: int, total: int, level: float = LEVEL) -> Estimate:
    """Wilson's score interval for `hits / total`, which keeps a width at 0% and at 100%."""
    from scipy.stats import binomtest

    low, high = binomtest(hits, total).proportion_ci(level, method="wilson")
    return Estimate(hits / total, float(low), float(high), total)


def chance_of_as_many(hits: int, total: int, rate: float) -> float:
    """The p-value of that many hits or more, were the true share `rate`."""
    from scipy.special import bdtrc

    return float(bdtrc(hits - 1, total, rate)) if hits else 1.0


def share_interval(outcomes: Iterable[float]) -> Estimate | None:
    """The share of outcomes that are true. None for no outcomes."""
    known = list(outcomes)
    return count_interval(int(sum(known)), len(known)) if known else None


def mean_interval(values: Iterable[float | None], least: float = -math.inf) -> Estimate | None:
    """Student's t interval over the values that exist, cut off at `least`."""
    from scipy.special import stdtrit

    known = [float(value) for value in values if value is not None]
    if len(known) < 2:
        return Estimate(known[0], None, None, 1) if known else None
    middle, n = fmean(known), len(known)
    reach = float(stdtrit(n - 1, (1 + LEVEL) / 2)) * stdev(known) / math.sqrt(n)
    return Estimate(middle, max(middle - reach, least), middle + reach, n)


def paired_share_interval(before: Sequence[float], after: Sequence[float]) -> Estimate | None:
    """The share of `after` less that of `before`, on the same examples.

    Tango's score interval (Statistics in Medicine 17, 1998), which scipy lacks. It leaves out
    zero exactly when McNemar's test, without continuity correction, rejects at the 5% level.
    """
    pairs = list(zip(before, after, strict=True))
    if not pairs:
        return None
    n = len(pairs)
    gained = sum(bool(b and not a) for a, b in pairs)
    lost = sum(bool(a and not b) for a, b in pairs)
    high, low = _upper_bound(gained, lost, n), -_upper_bound(lost, gained, n)
    return Estimate((gained - lost) / n, low, high, n)


def _upper_bound(gained: int, lost: int, n: int) -> float:
    from scipy.optimize import brentq

    def slack(difference: float) -> float:
        spread = difference * (1 - difference)
        b = (2 * n - gained + lost) * difference - gained - lost
        likeliest_loss = (math.sqrt(max(b * b + 8 * n * lost * spread, 0)) - b) / (4 * n)
        deviation = math.sqrt(max(n * (2 * likeliest_loss + spread), 0))
        return gained - lost - n * difference + _Z * deviation

    # Where no pair differs the variance is zero at the estimate itself, so start just above it.
    return 1.0 if gained == n else float(brentq(slack, (gained - lost) / n + 1e-9, 1))
