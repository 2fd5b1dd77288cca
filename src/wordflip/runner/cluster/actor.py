"""What runs in a worker process: a whole engine, stepped by the driver. It writes no file."""

import os
import pickle
import signal
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from wordflip.candidates.evading.sender import Sender
from wordflip.core.errors import InputError, WordflipError
from wordflip.core.plugins import is_reference, load_reference
from wordflip.core.text import ModelInput
from wordflip.engine.attempt import Attacked, Task
from wordflip.engine.gateway import Gateway
from wordflip.engine.meter import Meter
from wordflip.engine.scheduler import Engine, Rounds
from wordflip.judge.neutrality import Neutrality
from wordflip.runner.filters import with_sender
from wordflip.runner.job import Job
from wordflip.runner.monitor import ASKED_ON_THE_WAY, MOST_CHECKS, ModelChanged, ModelMonitor
from wordflip.victims.base import Victim
from wordflip.victims.rows import Row
from wordflip.victims.scores import ScoreReader
from wordflip.victims.spec import load_victim

STEP_SECONDS = 0.1
"""A step ends with the first round to end after this long, so that results come back promptly."""


class RunSetup(NamedTuple):
    """What a worker needs to build the driver's engine."""

    job: Job
    """Without its data, and with this worker's share of the limits on a server."""
    folder: str
    """The driver's working directory, which relative paths start from."""
    fingerprint: str
    reader: ScoreReader
    keep_trials: bool
    neutrality: Neutrality | None
    sender: Sender | None
    known_good: ModelInput | None
    controls: Sequence[tuple[ModelInput, Row]]
    """Originals by which a worker sees whether its own copy of the model has changed."""
    noise: float | None
    same_model: bool
    """The model is that of the run before, and need not be loaded again."""


class StepReport(NamedTuple):
    outcomes: Sequence[Attacked] = ()
    sent: int = 0
    rows: Sequence[tuple[ModelInput, Row]] = ()
    """New rows for the driver's cache."""
    batch: Sequence[ModelInput] = ()
    """What the next step will score first."""
    warnings: Sequence[str] = ()
    fault: WordflipError | None = None


class _StepCache:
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
        self._controls: Sequence[tuple[ModelInput, Row]] = ()
        self._noise: float | None = None
        self._unchecked = self._unspent = 0

    def ping(self) -> None:
        """Answers once the cluster has found this worker a place."""

    def load(self, pickled: bytes) -> StepReport:
        try:
            setup: RunSetup = pickle.loads(pickled)
        except ImportError as error:
            advice = "Give the model, search and candidates as file.py:name"
            fault = InputError(f"A worker cannot import your code ({error}). {advice}.")
            return StepReport(fault=fault)
        try:
            self._engine = self._build(setup)
            self._controls, self._unchecked, self._unspent = setup.controls, 0, 0
            self._noise = setup.noise
        except WordflipError as error:
            return StepReport(fault=type(error)(f"On a worker: {error}"))
        return StepReport()

    def step(
        self,
        search: bytes | None,
        tasks: Sequence[Task],
        known: dict[ModelInput, Row] | None,
        allowance: int | None,
    ) -> StepReport:
        """Sends at most `allowance` texts. A search comes with the first tasks that it is for.

        If the driver has a cache, `known` is its rows for the batch last reported, and each batch
        is shown to it before it is sent.
        """
        assert self._engine is not None  # the driver waits for `load`
        gateway = self._engine.gateway
        if search is not None:
            self._rounds = Rounds(self._engine, pickle.loads(search))
        assert self._rounds is not None
        self._backlog += tasks
        rounds, cache = self._rounds, _StepCache(known or {})
        gateway.cache = None if known is None else cache
        gateway.meter = Meter(cap=allowance)
        outcomes: list[Attacked] = []
        fault = None
        deadline = time.monotonic() + STEP_SECONDS
        try:
            while True:
                rounds.answer()
                outcomes += rounds.advance(self._waiting())
                show_batch = known is not None and rounds.batch()
                if show_batch or not rounds.under_way or time.monotonic() > deadline:
                    break
            self._monitor(self._engine, outcomes, idle=not rounds.under_way)
        except WordflipError as error:
            fault = error
        warnings = list(gateway.victim.warnings())
        return StepReport(outcomes, gateway.meter.sent, cache.new, rounds.batch(), warnings, fault)

    def _monitor(self, engine: Engine, outcomes: Sequence[Attacked], idle: bool) -> None:
        """It spends only what the finished examples have left of their budgets."""
        gateway, budget = engine.gateway, engine.rules.max_queries
        self._unchecked += len(outcomes)
        self._unspent += sum(budget - o.result.queries if budget else MOST_CHECKS for o in outcomes)
        if self._unchecked >= (1 if idle else MOST_CHECKS):
            most = gateway.meter.sent + self._unspent
            monitor = ModelMonitor(
                self._controls,
                gateway.victim.info,
                gateway.rescore,
                lambda wanted: gateway.meter.room(min(wanted, most - gateway.meter.sent)),
                self._noise,
            )
            if monitor.check(ASKED_ON_THE_WAY) == "changed":
                raise ModelChanged("A worker's model changed its answers.")
            self._unchecked, self._unspent = 0, most - gateway.meter.sent

    def _waiting(self) -> Iterator[Task]:
        while self._backlog:
            yield self._backlog.popleft()

    def _build(self, setup: RunSetup) -> Engine:
        job = setup.job
        self._engine = self._rounds = None  # so that two models are never in memory together
        with suppress(OSError):  # on another machine, absolute paths and Hub ids still work
            os.chdir(setup.folder)
        if self._victim is not None and not setup.same_model:
            self._victim.close()
            self._victim = None
        if self._victim is None:
            self._victim = load_victim(job.model, job.model_options, job.transport)
        info = self._victim.info
        if isinstance(job.model, str) and info.fingerprint != setup.fingerprint:
            raise InputError(
                f"{info.name} differs from the driver's. Give every node the same copy."
            )
        if isinstance(job.attack.search, str) and is_reference(job.attack.search):
            load_reference(job.attack.search)  # its pickle names the module that this creates
        gateway = Gateway(self._victim, job.transport, Meter(), None, job.model_options.labels_only)
        gateway.known_good = setup.known_good
        rules = replace(job.rules(setup.keep_trials), neutrality=setup.neutrality)
        if setup.sender is not None:
            rules = with_sender(rules, setup.sender, job.model_options.labels_only)
        return Engine(gateway, setup.reader, rules)
