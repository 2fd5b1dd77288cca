"""Sends the cases of a suite or a replay to a model, and counts the engine's verdicts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol, Self

from wordflip.candidates.combined import Combined
from wordflip.core.options import ModelOptions, Transport
from wordflip.core.text import Edit, Edits
from wordflip.engine.attempt import Rules
from wordflip.engine.cache import MemoryCache
from wordflip.engine.evaluator import Evaluation
from wordflip.engine.gateway import Gateway
from wordflip.engine.limits import Constraints
from wordflip.engine.meter import Meter
from wordflip.engine.scheduler import Engine
from wordflip.judge.base import Judge
from wordflip.language.choice import LanguageDetector
from wordflip.store.validity import MOST_ERRORS
from wordflip.victims.base import Victim
from wordflip.victims.scores import ScoreReader
from wordflip.victims.spec import load_victim

UNEDITED: Edits = (Edit(0, 0, "", ""),)
"""The edits of a case that is a row as it stands."""


@contextmanager
def opened(model: Any, options: ModelOptions, transport: Transport) -> Iterator[Victim]:
    """Load a model, and close it afterwards unless the caller owns it."""
    victim = load_victim(model, options, transport)
    try:
        yield victim
    finally:
        if victim is not model:
            victim.close()


def gateway_to(victim: Victim, options: ModelOptions, transport: Transport) -> Gateway:
    """Return a gateway that sends each distinct text once."""
    return Gateway(victim, transport, Meter(), MemoryCache(), options.labels_only)


def engine_for(gateway: Gateway, reader: ScoreReader, judge: Judge | None = None) -> Engine:
    """Return an engine that evaluates the cases that it is given, and sets them no limits."""
    no_sources = Combined(lambda _: (), LanguageDetector())
    return Engine(gateway, reader, Rules(no_sources, Constraints(), judge=judge))


def whole_edit(text: str, edited: str) -> Edits:
    """Return one edit of the whole text, for a case that comes with no spans."""
    return (Edit(0, len(text), text, edited, size=1),)


class Verdict(Protocol):
    @property
    def status(self) -> str:
        """As in an `Evaluation`."""


class Tally(NamedTuple):
    """The counts of a check, a rule or a family. An error is neither a pass nor a failure."""

    cases: int
    """Those that the model answered."""
    failed: int
    errors: int

    @classmethod
    def of(cls, verdicts: Iterable[Verdict]) -> Self:
        counts = Counter([each.status for each in verdicts])
        cases = counts["held"] + counts["flipped"] + counts["refused"] + counts["unsure"]
        return cls(cases, counts["flipped"], counts["error"])

    @property
    def rate(self) -> float | None:
        return self.failed / self.cases if self.cases else None

    def is_above(self, limit: float | None) -> bool:
        return limit is not None and (self.rate or 0) > limit

    def is_in_doubt(self, limit: float | None) -> bool:
        """Whether the errors are too many, or would break the limit if they were failures."""
        worst = Tally(self.cases + self.errors, self.failed + self.errors, 0)
        decisive = worst.is_above(limit) and not self.is_above(limit)
        return decisive or self.errors > MOST_ERRORS * worst.cases


def first_error(evaluations: Sequence[Evaluation]) -> str:
    return next((each.reason for each in evaluations if each.status == "error"), "")
