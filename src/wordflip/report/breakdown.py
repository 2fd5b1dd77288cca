"""Where a model is weak: by class, by length of text, and by substitution."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from wordflip.core.results import Result
from wordflip.store.run import StoredRun

LENGTH_GROUPS = 4
ENOUGH_FOR_A_GROUP = 10


class Swap(NamedTuple):
    old: str
    new: str
    flips: int
    """Flipped examples that it is part of."""
    alone: int
    """Those in which it is the only edit."""


def by_class(run: StoredRun) -> dict[str, list[Result]]:
    """By true class; without labels, by the model's own answer."""
    groups = defaultdict(list)
    for result in run.results:
        if result.label is not None:
            groups[result.label].append(result)
    return {run.class_name(label): groups[label] for label in sorted(groups)}


def by_length(results: Sequence[Result]) -> dict[str, list[Result]]:
    """Groups of about equal size. Texts of one length are never parted."""
    lengths = sorted(result.words for result in results)
    count = min(LENGTH_GROUPS, max(1, len(lengths) // ENOUGH_FOR_A_GROUP))
    longest = {lengths[len(lengths) * (n + 1) // count - 1] for n in range(count) if lengths}
    groups, done = {}, -1
    for most in sorted(longest):
        group = [result for result in results if done < result.words <= most]
        least, done = min(result.words for result in group), most
        groups[f"{least:,} to {most:,}" if least < most else f"{most:,}"] = group
    return groups


def top_swaps(results: Sequence[Result], count: int) -> list[Swap]:
    """The substitutions that are part of the most flips, ignoring letter case."""
    flips: Counter[tuple[str, str]] = Counter()
    alone: Counter[tuple[str, str]] = Counter()
    for result in results:
        pairs = {(edit.old.lower(), edit.new.lower()) for edit in result.edits}
        flips.update(pairs)
        if len(result.edits) == 1:
            alone.update(pairs)
    ranked = sorted(flips, key=lambda pair: (-flips[pair], -alone[pair], pair))
    # Swaps seen once are no pattern, so they only fill up a short list.
    count = min(count, max(count // 2, sum(times > 1 for times in flips.values())))
    return [Swap(*pair, flips[pair], alone[pair]) for pair in ranked[:count]]
