"""Asks the model again for a few originals, to see whether it is still the model that it was."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, combinations, zip_longest
from typing import Literal, TypeAlias

from wordflip.core.errors import RunStopped
from wordflip.core.text import ModelInput
from wordflip.engine.cache import worth_keeping
from wordflip.victims.base import VictimInfo
from wordflip.victims.scores import Failure, Row

Sighting: TypeAlias = Literal["same", "noisy", "changed", "unchecked"]

ASKED_AGAIN = 3
"""Originals scored again before saved results are reused, and at the end."""
ASKED_ON_THE_WAY = 2
LOOKS = 20
"""The most times that this is done on the way, and the fewest examples between two of them."""
WITNESSES = 6
"""Originals that are asked again and again once one answer has differed."""
REPEATS = 4
LABELS_ONLY_FACTOR = 8
"""A bare label shows much less of a change than scores do, so it takes more of them."""
LOCAL_TOLERANCE, REMOTE_TOLERANCE = 0.01, 0.1
"""In logits. A service's replicas differ a little from each other."""


class ModelChanged(RunStopped):
    """Its answers have changed for good."""


class Watch:
    def __init__(
        self,
        saved: Sequence[tuple[ModelInput, Row]],
        info: VictimInfo,
        ask: Callable[[ModelInput], Row | Failure],
        room: Callable[[int], int],
    ) -> None:
        """`saved` is in the order scored. `room` says how many of some texts may be sent."""
        by_answer = defaultdict(list)
        for text, row in dict(saved).items():
            by_answer[_answer(row)].append((text, row))
        # The earliest of each answer in turn: a constant model agrees with one answer at most.
        self.witnesses = [*filter(None, chain.from_iterable(zip_longest(*by_answer.values())))]
        self._tolerance = max(info.noise, REMOTE_TOLERANCE if info.remote else LOCAL_TOLERANCE)
        self._ask = ask
        self._room = room
        self.noisy = False

    def look(self, count: int, thorough: bool = False) -> Sighting:
        """Costs `count` texts unless one differs. `thorough` is for a model that may be another."""
        wanted = self.witnesses[:count]
        if thorough and self.witnesses:
            count *= LABELS_ONLY_FACTOR if isinstance(self.witnesses[0][1], str) else 1
            wanted = [*self.witnesses[: count - 1], *self.witnesses[count - 1 :][-1:]]
        answered, differing = False, []
        for text, row in wanted[: self._room(len(wanted))]:
            if worth_keeping(again := self._ask(text)):
                answered = True
                differing += [(text, row)] * (_distance(row, again) > self._tolerance)
        if not differing:
            return "same" if answered else "unchecked"
        others = (each for each in self.witnesses if each not in differing)
        return self._look_closer([*differing, *others][:WITNESSES])

    def _look_closer(self, witnesses: Sequence[tuple[ModelInput, Row]]) -> Sighting:
        """An answer has changed for good if its repeats lie far nearer each other than to it."""
        changed = steady = asked = 0
        for text, row in witnesses:
            again = [*filter(worth_keeping, (self._ask(text) for _ in range(self._room(REPEATS))))]
            if len(again) < 2:
                continue
            spread = max(_distance(*pair) for pair in combinations(again, 2))
            asked += 1
            steady += spread <= self._tolerance
            changed += min(_distance(row, each) for each in again) > self._tolerance + 3 * spread
        if not asked:  # there was no room to tell noise from change, so assume the worse
            return "noisy" if self.noisy else "changed"
        if changed and ((steady == asked and not self.noisy) or 2 * changed >= asked):
            return "changed"
        self.noisy = True
        return "noisy"


def _answer(row: Row) -> object:
    if isinstance(row, dict):
        return max(row, key=row.__getitem__)
    return row if isinstance(row, str) else row.index(max(row)) if row[1:] else row[0] > 0.5


def _distance(first: Row, second: Row) -> float:
    """Roughly in logits, whether the rows hold those or probabilities."""
    if isinstance(first, dict) and isinstance(second, dict):
        names = first.keys() | second.keys()  # a server may name only its likeliest classes
        first, second = ([row.get(name, 0.0) for name in names] for row in (first, second))
    if not (isinstance(first, list) and isinstance(second, list) and len(first) == len(second)):
        return 0.0 if first == second else 100.0
    if all(0 <= value <= 1 for value in first + second):
        first, second = ([math.log(v + 1e-3) for v in row] for row in (first, second))
    return max(0.0 if a == b else abs(a - b) for a, b in zip(first, second, strict=True))
