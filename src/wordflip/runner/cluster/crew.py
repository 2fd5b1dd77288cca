"""The worker processes: starting them, hearing from them, and replacing those that die."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from wordflip.core.errors import InputError, describe
from wordflip.core.text import ModelInput
from wordflip.engine.attempt import Task
from wordflip.runner.cluster.actor import Actor, Order, Report
from wordflip.runner.cluster.connection import Share, ray

PLACING_SECONDS = 90.0
"""How long the cluster may take to find a place for a worker before we go on without it."""


@dataclass(eq=False)
class Worker:
    """The driver's view of one actor, which has at most one call under way."""

    actor: Any
    call: Any
    stage: Literal["placing", "loading", "ready"] = "placing"
    hired: float = field(default_factory=time.monotonic)
    held: dict[int, Task] = field(default_factory=dict)
    search: bytes | None = None
    """The search that it has."""
    batch: Sequence[ModelInput] = ()
    """What it is about to score."""
    allowance: int = 0
    """The part of the cap that is set aside for its step under way."""
    starved: bool = False
    """It has met the end of an allowance."""

    def step(self, order: Order) -> None:
        self.call = self.actor.step.remote(order)


class Crew:
    """Plain actors, restarted by hand: Ray's own retries would not say what a dead one held."""

    def __init__(self, share: Share, cores: int) -> None:
        self.workers: list[Worker] = []
        self._threads = share.cpus * cores
        if (limit := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
            self._threads = max(1, min(self._threads, int(limit)))
        self._briefing = b""
        self._factory = ray.remote(Actor).options(
            num_cpus=share.cpus, num_gpus=share.gpus, scheduling_strategy="SPREAD"
        )

    @property
    def busy(self) -> list[Worker]:
        return [worker for worker in self.workers if worker.call is not None]

    def brief(self, briefing: bytes, size: int) -> None:
        """Have that many workers load what a run needs. None may be busy."""
        self._briefing = briefing
        for worker in self.workers:
            self._load(worker)
        for _ in range(size - len(self.workers)):
            self.hire()

    def hire(self) -> None:
        actor = self._factory.remote(self._threads)
        self.workers.append(Worker(actor, actor.ping.remote()))

    def dismiss(self, worker: Worker) -> None:
        self.workers.remove(worker)
        ray.kill(worker.actor)

    def disband(self) -> None:
        while self.workers:
            self.dismiss(self.workers[-1])

    def listen(self) -> Iterator[tuple[Worker, Report | None]]:
        """Wait up to a second for calls to end. None stands for a worker that is gone."""
        calls = {worker.call: worker for worker in self.busy}
        ended, _ = ray.wait(list(calls), timeout=1.0)
        for call in ended:
            worker = calls[call]
            try:
                report: Report = ray.get(call)
            except ray.exceptions.RayTaskError:
                raise  # a bug of ours, which a new worker would meet too
            except ray.exceptions.RayError:
                self.dismiss(worker)
                yield worker, None
                continue
            worker.call = None
            if worker.stage == "placing":
                self._load(worker)
            else:
                worker.stage = "ready"
                yield worker, report
        for worker in self.busy:
            if worker.stage == "placing" and time.monotonic() - worker.hired > PLACING_SECONDS:
                self.dismiss(worker)

    def _load(self, worker: Worker) -> None:
        worker.stage, worker.search = "loading", None
        worker.call = worker.actor.load.remote(self._briefing)


def pickled(thing: object) -> bytes:
    """For the wire only. Nothing pickled is ever stored."""
    try:
        return bytes(ray.cloudpickle.dumps(thing))
    except Exception as error:
        raise InputError(
            "The model, search or candidates cannot be copied to the workers. Give each as "
            f"file.py:name, so that a worker loads its own. {describe(error)}"
        ) from error
