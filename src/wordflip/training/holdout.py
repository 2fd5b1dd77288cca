"""Chooses the rows to hold out, so that no row's edited copies end up on the other side."""

import random
from collections.abc import Sequence

import numpy as np

from wordflip.core.text import ModelInput
from wordflip.training.copies import Likeness

ADDED_COPY = 0.4
"""A later source's text is a copy of the first source's likest one, if they share this much."""
COPY, FEWEST_WORDS, MOST_COPIES = 0.7, 6, 10
"""Within the first source the bar is higher: short texts, and those made from a template, are
alike without being copies."""


def hold_out(
    first: Sequence[ModelInput], added: Sequence[ModelInput], share: float, rng: random.Random
) -> tuple[set[ModelInput], set[ModelInput]]:
    """Of one class's distinct texts: those to hold out, and the added ones that copy them."""
    wanted = int(share * len(first) + 0.49)
    if not wanted:
        return set(), set()
    likeness, own = Likeness([*first, *added]), range(len(first))
    long = likeness.distinct_words[: len(first)] >= FEWEST_WORDS
    drawn = rng.sample(own, wanted)
    held: set[int] = set()
    for at, alike in zip(drawn, likeness.between(drawn, own), strict=True):
        if len(held) >= wanted:
            break
        copies = np.flatnonzero((alike >= COPY) & long).tolist() if long[at] else []
        few = len(copies) <= min(MOST_COPIES + 1, len(first) / 2)
        held.update([at, *copies] if few else [at])

    kept_back, later = sorted(held), range(len(first), len(first) + len(added))
    rows = zip(later, likeness.between(later, kept_back), strict=True)
    near = {at: alike.max() for at, alike in rows if alike.max() >= ADDED_COPY}
    rows = zip(near, likeness.between(list(near), own), strict=True)
    copied = {added[at - len(first)] for at, alike in rows if near[at] >= alike.max()}
    return {first[at] for at in held}, copied
