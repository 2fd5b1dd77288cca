"""The confidence interval of a share, which summaries and analyses both give."""

import math
from statistics import NormalDist

LEVEL = 0.95


def wilson(share: float, size: float, level: float = LEVEL) -> tuple[float, float]:
    """Return Wilson's score interval. scipy's needs a whole `size`."""
    pull = NormalDist().inv_cdf((1 + level) / 2) ** 2 / size
    middle, reach = share + pull / 2, math.sqrt(pull * (share * (1 - share) + pull / 4))
    low, high = (middle - reach) / (1 + pull), (middle + reach) / (1 + pull)
    return low if share > 0 else 0.0, high if share < 1 else 1.0
