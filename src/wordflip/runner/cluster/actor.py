"""What runs in a worker process: a whole engine, stepped by the driver. It writes no file."""

import os
import pickle
import signal
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from wordflip.core.errors import InputError, WordflipError
from wordflip.core.plugins import is_reference, load_reference
from wordflip.core.text import ModelInput
from wordflip.engine.attempt import Attacked, Task
from wordflip.engine.gateway import Gateway
from wordflip.engine.meter import Meter
from wordflip.engine.scheduler import Engine, Rounds
from wordflip.runner.job import Job
from wordflip.victims.base import Victim
from wordflip.victims.scores import Row, ScoreReader
from wordflip.victims.spec import load_victim

STEP_SECONDS = 0.1
"""A step ends with the first round to end after this long, so that results come back promptly."""


class Briefing(NamedTuple):
    """What a worker needs to build the driver's engine."""

    job: Job
    """Without its data, and with this worker's share of the limits on a server."""
    folder: str
    """The driver's working directory, which relative paths start from."""
    fingerprint: str
    reader: ScoreReader
    keep_trials: bool
    known_good: ModelInput | None
    cached: bool
    """The driver has a cache. Each batch is then shown to it before it is sent."""
    same_model: bool
    """The model is that of the run before, and need not be loaded again."""


class Order(NamedTuple):
    search: bytes | None
    """Pickled. Given with the first tasks that it is for."""
    tasks: Sequence[Task]
    known: dict[ModelInput, Row]
    """The cache's rows for the batch last reported."""
    allowance: int | None
    """The most texts that this step may send."""


class Report(NamedTuple):
    outcomes: Sequence[Attacked] = ()
    sent: int = 0
    rows: Sequence[tuple[ModelInput, Row]] = ()
    """New rows for the driver's cache."""
    batch: Sequence[ModelInput] = ()
    """What the next step will score first."""
    warnings: Sequence[str] = ()
    fault: WordflipError | None = None


class _Relay:
    """Stands in for the driver's cache during one step."""

    def __init__(self, known: dict[ModelInput, Row]) -> None:
        self._known = known
        self.new: list[tuple[ModelInput, Row]] = []

    def get(self, texts: Sequence[ModelInput]) -> dict[ModelInput, Row]:
        return {text: self._known[text] for text in texts if text in self._known}

    def put(self, rows: Iterable[tuple[ModelInput, Row]]) -> None:
        self.new += rows


class Actor:
    def __init__(self, threads: int) -> None:
        # Read when the model first imports torch and tokenizers.
        for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"):
            os.environ[name] = str(threads)
        # Ray turns SIGTERM into sys.exit, which inside a call would be blamed on the model.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        self._victim: Victim | None = None
        self._engine: Engine | None = None
        self._rounds: Rounds | None = None
        self._backlog: deque[Task] = deque()
        self._cached = False

    def ping(self) -> Report:
        return Report()

    def load(self, pickled: bytes) -> Report:
        try:
            briefing: Briefing = pickle.loads(pickled)
        except ImportError as error:
            advice = "Give the model, search and candidates as file.py:name"
            return Report(
                fault=InputError(f"A worker cannot import your code ({error}). {advice}.")
            )
        try:
            self._engine = self._build(briefing)
        except WordflipError as error:
            return Report(fault=type(error)(f"On a worker: {error}"))
        self._cached = briefing.cached
        return Report()

    def step(self, order: Order) -> Report:
        assert self._engine is not None  # the driver waits for `load`
        gateway = self._engine.gateway
        if order.search is not None:
            self._rounds = Rounds(self._engine, pickle.loads(order.search))
        assert self._rounds is not None  # and sends the search with its first tasks
        self._backlog += order.tasks
        rounds, relay = self._rounds, _Relay(order.known)
        gateway.cache = relay if self._cached else None
        gateway.meter = Meter(cap=order.allowance)
        outcomes: list[Attacked] = []
        fault = None
        deadline = time.monotonic() + STEP_SECONDS
        try:
            while True:
                rounds.answer()
                outcomes += rounds.advance(self._waiting())
                show_batch = self._cached and rounds.batch()
                if show_batch or not rounds.under_way or time.monotonic() > deadline:
                    break
        except WordflipError as error:
            fault = error
        warnings = list(gateway.victim.warnings())
        return Report(outcomes, gateway.meter.sent, relay.new, rounds.batch(), warnings, fault)

    def _waiting(self) -> Iterator[Task]:
        while self._backlog:
            yield self._backlog.popleft()

    def _build(self, briefing: Briefing) -> Engine:
        job = briefing.job
        self._engine = self._rounds = None  # so that two models are never in memory together
        with suppress(OSError):  # on another machine, absolute paths and Hub ids still work
            os.chdir(briefing.folder)
        if self._victim is not None and not briefing.same_model:
            self._victim.close()
            self._victim = None
        if self._victim is None:
            self._victim = load_victim(job.model, job.model_options, job.transport)
        info = self._victim.info
        if isinstance(job.model, str) and info.fingerprint != briefing.fingerprint:
            raise InputError(
                f"{info.name} differs from the driver's. Give every node the same copy."
            )
        if isinstance(job.attack.search, str) and is_reference(job.attack.search):
            load_reference(job.attack.search)  # its pickle names the module that this creates
        gateway = Gateway(self._victim, job.transport, Meter(), None, job.model_options.labels_only)
        gateway.known_good = briefing.known_good
        return Engine(gateway, briefing.reader, job.rules(briefing.keep_trials))
