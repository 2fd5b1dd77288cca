"""A forecast's shares from a weighted sample, with intervals that include the style's own error."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

from wordflip.analysis.intervals import LEVEL
from wordflip.core.intervals import wilson
from wordflip.traffic.sampling import Sample

_Z = NormalDist().inv_cdf((1 + LEVEL) / 2)
LEAST_COST = 0.5
"""For the interval of an accuracy: the least share of changed answers that may cost a right one."""


class Bounded(NamedTuple):
    value: float
    low: float
    high: float


def mean_of(sample: Sample, values: Sequence[float | None], rows: float) -> float:
    """Estimate a value's mean over all rows, where it is 0 in a text that the style leaves alone.

    This is Hájek's ratio estimator. A draw without a value is taken to be like the others.
    """
    known = [(d.weight, v) for d, v in zip(sample.draws, values, strict=True) if v is not None]
    if not known:
        return 0.0
    return sample.changed / rows * sum(w * v for w, v in known) / sum(w for w, _ in known)


def change_rate(
    sample: Sample, flips: Sequence[bool | None], weights: Sequence[float], error: float
) -> Bounded:
    """Estimate the share of answers that change. A flip is None where the model failed.

    `weights` are the rows'. The sampling error and the style's `error` add as independent errors
    in the logarithm of the odds.
    """
    rate = min(1.0, mean_of(sample, flips, sum(weights)))
    worst = min(1.0, mean_of(sample, [flip is not False for flip in flips], sum(weights)))
    size = _effective_size(sample, flips, weights, rate)
    low, high = _wilson(rate, size).low, _wilson(max(rate, worst), size).high
    if not 0 < rate < 1:
        return Bounded(rate, _shifted(low, -_Z * error), _shifted(high, _Z * error))
    reaches = [math.hypot(_log_odds(end) - _log_odds(rate), _Z * error) for end in (low, high)]
    return Bounded(rate, _shifted(rate, -reaches[0]), _shifted(rate, reaches[1]))


def accuracy_after(before: float, gain: float, rate: Bounded, size: float) -> Bounded:
    """Add the gain to the accuracy of `size` rows. It is as unsure, in proportion, as the rate."""
    accuracy = _wilson(min(1.0, max(0.0, before + gain)), size)
    cost = max(LEAST_COST, abs(gain) / rate.value if rate.value else 1)
    down = math.hypot(accuracy.value - accuracy.low, cost * (rate.high - rate.value))
    up = math.hypot(accuracy.high - accuracy.value, cost * (rate.value - rate.low))
    return Bounded(accuracy.value, max(0.0, accuracy.value - down), min(1.0, accuracy.value + up))


def kish_size(weights: Sequence[float]) -> float:
    """Give the number of equal weights that would be as precise (Kish, 1965)."""
    return sum(weights) ** 2 / sum(weight**2 for weight in weights)


def _effective_size(
    sample: Sample, flips: Sequence[bool | None], weights: Sequence[float], rate: float
) -> float:
    """Give the number of independent texts that would show the rate as precisely.

    The variance between rows covers both the choice of rows and that of draws. With few flips it
    is too small, so the size is held to what the weights allow.
    """
    answered = [(d, flip) for d, flip in zip(sample.draws, flips, strict=True) if flip is not None]
    if not answered:
        return kish_size(weights)
    total, flipped = sum(weights), defaultdict[int, float](float)
    scale = sample.changed / sum(draw.weight for draw, _ in answered)
    for draw, flip in answered:
        flipped[draw.row] += scale * draw.weight * flip
    variance = sum((flipped[at] - rate * w) ** 2 for at, w in enumerate(weights)) / total**2
    of_draws = kish_size([draw.weight for draw, _ in answered]) * total / sample.changed
    most = min(of_draws, 2 * kish_size(weights))
    return min(most, rate * (1 - rate) / variance) if variance and 0 < rate < 1 else most


def _wilson(share: float, size: float) -> Bounded:
    return Bounded(share, *wilson(share, size or 1))


def _log_odds(share: float) -> float:
    return math.log(max(share, 1e-12) / max(1 - share, 1e-12))


def _shifted(share: float, log_odds: float) -> float:
    odds = share * math.exp(log_odds)
    return odds / (odds + 1 - share)
