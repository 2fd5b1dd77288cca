"""The calls by which a victim finds the form that its model takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from wordflip.core.text import ModelInput
from wordflip.engine.hangs import TimedOut
from wordflip.victims.forms import NoAnswer
from wordflip.victims.rows import Row


class Taken(Exception):
    """A trial failed in a way which shows that the model took the form of the call."""


@dataclass(frozen=True)
class FirstCalls:
    batch: Sequence[ModelInput]
    samples: Sequence[ModelInput]
    resumed: bool
    attempt: Callable[[Sequence[ModelInput], bool], list[Row] | BaseException]
    answers: dict[ModelInput, Row]
    """Of the last trial, which was in the form that is kept."""

    def ask(self, texts: Sequence[ModelInput], patient: bool = False) -> BaseException | None:
        self.answers.clear()
        outcome = self.attempt(texts, patient)
        if isinstance(outcome, list):
            self.answers.update(zip(texts, outcome, strict=True))
            return None
        if isinstance(outcome, NoAnswer | TimedOut) or out_of_room(outcome):
            raise Taken
        return outcome


def out_of_room(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or "out of memory" in str(error).lower()
