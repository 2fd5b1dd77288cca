"""Computes 95% confidence intervals for shares, means and paired differences.

They say how far a figure could move on other examples of the same kind. Where the values are not
independent, `size` is the effective sample size. scipy is imported on first use, because that
takes most of a second.
"""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist, fmean, stdev
from typing import NamedTuple

from wordflip.core.intervals import LEVEL as LEVEL
from wordflip.core.intervals import wilson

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
    return Estimate(hits / total, *wilson(hits / total, total, level), total)


def chance_of_as_many(hits: int, total: int, rate: float) -> float:
    """Return the one-sided binomial p-value of so many hits or more, if the share is `rate`."""
    from scipy.special import bdtrc

    return float(bdtrc(hits - 1, total, rate)) if hits else 1.0


def share_interval(outcomes: Iterable[float], size: float | None = None) -> Estimate | None:
    """Estimate the share of outcomes that are true. None for no outcomes."""
    known = list(outcomes)
    if not known:
        return None
    share = sum(known) / len(known)
    return Estimate(share, *wilson(share, size or len(known)), len(known))


def mean_interval(
    values: Iterable[float | None], least: float = -math.inf, size: float | None = None
) -> Estimate | None:
    """Return Student's t interval over the values that are not None, cut off at `least`."""
    from scipy.special import stdtrit

    known = [float(value) for value in values if value is not None]
    if not known:
        return None
    middle, n = fmean(known), len(known)
    if (size := size or n) < 2:
        return Estimate(middle, None, None, n)
    spread = stdev(known) * math.sqrt((n - 1) / n / (size - 1))
    reach = float(stdtrit(size - 1, (1 + LEVEL) / 2)) * spread
    return Estimate(middle, max(middle - reach, least), middle + reach, n)


def paired_share_interval(
    before: Sequence[float], after: Sequence[float], size: float | None = None
) -> Estimate | None:
    """Estimate the share of `after` less that of `before`, on the same examples.

    Tango's score interval (Statistics in Medicine 17, 1998), which scipy lacks. It leaves out
    zero exactly when McNemar's test, without continuity correction, rejects at the 5% level.
    """
    pairs = list(zip(before, after, strict=True))
    if not pairs:
        return None
    n = len(pairs)
    gained = sum(bool(b and not a) for a, b in pairs)
    lost = sum(bool(a and not b) for a, b in pairs)
    up, down, size = (count * ((size or n) / n) for count in (gained, lost, n))
    high, low = _upper_bound(up, down, size), -_upper_bound(down, up, size)
    return Estimate((gained - lost) / n, low, high, n)


def weighted_sum(terms: Sequence[tuple[float, Estimate]]) -> Estimate:
    """Add up independent estimates, each with a weight that may be negative.

    The interval is by the method of variance estimates recovery (Zou and Donner, Statistics in
    Medicine 27, 2008). For the difference of two shares it is Newcombe's hybrid score interval.
    """
    value, n = sum(weight * each.value for weight, each in terms), sum(e.n for _, e in terms)
    reaches = [
        sorted((weight * (low - middle), weight * (high - middle)))
        for weight, (middle, low, high, _) in terms
        if low is not None and high is not None
    ]
    if len(reaches) < len(terms):
        return Estimate(value, None, None, n)
    down, up = (math.hypot(*side) for side in zip(*reaches, strict=True))
    return Estimate(value, value - down, value + up, n)


def pooled(estimates: Sequence[Estimate]) -> Estimate:
    """Combine independent estimates of one figure, weighting each by its inverse variance."""
    weights = [
        (1 / (each.high - each.low) ** 2, each)
        for each in estimates
        if each.low is not None and each.high is not None and each.high > each.low
    ]
    if len(estimates) == 1 or not weights:
        return max(estimates, key=lambda each: each.n)
    total = sum(weight for weight, _ in weights)
    return weighted_sum([(weight / total, each) for weight, each in weights])


def _upper_bound(gained: float, lost: float, n: float) -> float:
    from scipy.optimize import brentq

    def slack(difference: float) -> float:
        spread = difference * (1 - difference)
        b = (2 * n - gained + lost) * difference - gained - lost
        likeliest_loss = (math.sqrt(max(b * b + 8 * n * lost * spread, 0)) - b) / (4 * n)
        deviation = math.sqrt(max(n * (2 * likeliest_loss + spread), 0))
        return gained - lost - n * difference + _Z * deviation

    # Where no pair differs the variance is zero at the estimate itself, so start just above it.
    return 1.0 if gained == n else float(brentq(slack, (gained - lost) / n + 1e-9, 1))
