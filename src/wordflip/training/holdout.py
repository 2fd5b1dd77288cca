"""Chooses the rows to hold out, so that no row's edited copies end up on the other side."""

import random
from collections.abc import Sequence

import numpy as np

from wordflip.core.text import ModelInput
from wordflip.training.copies import Likeness

ADDED_COPY, NEARLY = 0.4, 0.9
"""A later source's text is a copy of one in the first source if they share this much, and no
other text there is much more like it."""
COPY, FEWEST_WORDS, MOST_COPIES, TWIN = 0.7, 6, 10, 0.5
"""Within the first source the bar is higher: short texts, and those made from a template, are
alike without being copies. Less will do for two texts that are each the other's likest."""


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
    twins = _twins(likeness, drawn, own)
    for at, alike in zip(drawn, likeness.between(drawn, own), strict=True):
        if len(held) >= wanted:
            break
        copies = np.flatnonzero((alike >= COPY) & long).tolist() if long[at] else []
        few = len(copies) <= min(MOST_COPIES + 1, len(first) / 2)
        held.update([at, twins.get(at, at), *(copies if few else ())])

    kept_back, later = sorted(held), range(len(first), len(first) + len(added))
    rows = zip(later, likeness.between(later, kept_back), strict=True)
    near = {at: alike.max() for at, alike in rows if alike.max() >= ADDED_COPY}
    rows = zip(near, likeness.between(list(near), own), strict=True)
    copied = {added[at - len(first)] for at, alike in rows if near[at] >= NEARLY * alike.max()}
    return {first[at] for at in held}, copied


def _twins(likeness: Likeness, rows: Sequence[int], own: range) -> dict[int, int]:
    """For each of `rows` that has one, the text whose likest it is in turn."""

    def likest(some: Sequence[int]) -> dict[int, int]:
        found = {}
        for at, alike in zip(some, likeness.between(some, own), strict=True):
            alike[at] = 0
            if alike.max() >= TWIN and np.count_nonzero(alike == alike.max()) == 1:
                found[at] = int(alike.argmax())
        return found

    there = likest(rows)
    back = likest(list(there.values()))
    return {at: other for at, other in there.items() if back.get(other) == at}
