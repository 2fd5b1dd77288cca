"""Hands tasks to the workers, and keeps the run's one count, cache and cap."""

import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator

from wordflip.core.errors import RunStopped, WordflipError
from wordflip.core.requests import Search
from wordflip.engine.attempt import Attacked, Task, bare_result, skipped
from wordflip.engine.gateway import Gateway
from wordflip.engine.meter import Paused
from wordflip.runner.cluster.actor import Order, Report
from wordflip.runner.cluster.crew import Crew, Worker, pickled
from wordflip.runner.cluster.signals import signals_put_off

ALONE_AFTER = 2
"""Deaths after which a task runs with no other. One more, and it ends as an error."""
SPARE_DEATHS = 4
"""A run stops after this many deaths, and two more for each worker."""
LAST_STEP_SECONDS = 10.0
"""How long a run that is stopping waits for the steps under way."""


class Dispatcher:
    """An executor whose engines are elsewhere. `gateway` is the driver's."""

    def __init__(self, crew: Crew, gateway: Gateway, size: int) -> None:
        self._crew = crew
        self._gateway = gateway
        self._size = size
        self._queue: deque[Task] = deque()
        self._strikes: Counter[int] = Counter()
        self._deaths = 0
        self._fault: WordflipError | None = None
        self.warnings: dict[str, None] = {}

    def wait_until_loaded(self) -> None:
        while self._crew.busy:
            list(self._listen())
            self._check()

    def run(self, tasks: Iterable[Task], search: Search) -> Iterator[Attacked]:
        work = []
        for task in tasks:
            if outcome := skipped(task):  # here, so that only real work is shared out
                yield outcome
            else:
                work.append(task)
        # The last tasks go longest first, so that no worker is left alone with a long one.
        last = -4 * self._size * self._gateway.width
        work[last:] = sorted(work[last:], key=lambda task: -len(task.example.text))
        self._queue += work
        wire = pickled(search)
        try:
            # Raised anywhere else, as while a result is being saved, it would lose a step's count.
            with signals_put_off() as let_signal_in:
                while self._queue or any(worker.held for worker in self._crew.workers):
                    for worker, dealt in self._deal().items():
                        if worker.held:
                            self._give_order(worker, dealt, wire)
                    if not self._crew.busy:
                        raise self._gateway.meter.paused()
                    yield from self._listen()
                    let_signal_in()
                    self._check()
        except (KeyboardInterrupt, WordflipError):
            # What the steps under way have sent is paid for: count it, and keep what they finish.
            deadline = time.monotonic() + LAST_STEP_SECONDS
            while any(w.held for w in self._crew.busy) and time.monotonic() < deadline:
                yield from self._listen()
            raise

    def _check(self) -> None:
        if self._fault is not None:
            raise self._fault
        if not self._crew.workers:
            raise RunStopped(
                "The Ray cluster has no free place for a worker. Free or add a node, and run the "
                "same command again."
            )

    def _give_order(self, worker: Worker, tasks: list[Task], search: bytes) -> None:
        meter, cache = self._gateway.meter, self._gateway.cache
        known = {} if cache is None else cache.get(worker.batch)
        worker.batch = [text for text in dict.fromkeys(worker.batch) if text not in known]
        allowance = None
        if meter.cap is not None:
            free = meter.room(meter.cap) - sum(other.allowance for other in self._crew.busy)
            allowance = min(free, max(len(worker.batch), free // self._size, 1))
            if worker.starved and not allowance:
                return
            worker.allowance = allowance
        worker.step(Order(None if worker.search is search else search, tasks, known, allowance))
        worker.search = search

    def _deal(self) -> dict[Worker, list[Task]]:
        """New tasks for each idle worker, dealt in turn like cards.

        A worker holds half of an even share of what is left, so that all finish together (as in
        factoring: Hummel, Schonberg and Flynn, 1992), but never too few for a useful batch.
        """
        workers, width = self._crew.workers, self._gateway.width
        even = -(-(len(self._queue) + sum(len(w.held) for w in workers)) // len(workers))
        most = min(even, width, max(even // 2, width // 8, 1))
        hands: dict[Worker, list[Task]] = {w: [] for w in workers if w.call is None}
        takers = deque(w for w in hands if not w.starved and not any(map(self._suspect, w.held)))
        while self._queue and takers:
            worker, key = takers.popleft(), self._queue[0].example.id
            if len(worker.held) < (1 if self._suspect(key) else most):
                worker.held[key] = self._queue.popleft()
                hands[worker].append(worker.held[key])
                if not self._suspect(key):
                    takers.append(worker)
        return hands

    def _suspect(self, key: int) -> bool:
        return self._strikes[key] >= ALONE_AFTER

    def _listen(self) -> Iterator[Attacked]:
        for worker, report in self._crew.listen():
            yield from self._bury(worker) if report is None else self._take(worker, report)

    def _take(self, worker: Worker, report: Report) -> Iterator[Attacked]:
        self._gateway.meter.add(report.sent)
        if report.rows and self._gateway.cache is not None:
            self._gateway.cache.put(report.rows)
        self.warnings |= dict.fromkeys(report.warnings)
        worker.batch, worker.allowance = report.batch, 0
        worker.starved = isinstance(report.fault, Paused)
        if not worker.starved:
            self._fault = self._fault or report.fault
        for outcome in report.outcomes:
            del worker.held[outcome.result.id]
            yield outcome

    def _bury(self, worker: Worker) -> Iterator[Attacked]:
        meter = self._gateway.meter
        if worker.held:
            lost = len(worker.batch)
            meter.add(lost if meter.cap is None else min(lost, worker.allowance))
            self.warnings[
                "A worker died and its examples were attacked again. texts_sent counts the batch "
                "that it had announced, so it may be out by up to one step's texts."
            ] = None
        self._deaths += 1
        if self._deaths >= SPARE_DEATHS + 2 * self._size:
            self._fault = self._fault or RunStopped(
                f"Workers have died {self._deaths} times, most likely for want of memory. Lower "
                "--workers or --batch-size and run again."
            )
        else:
            self._crew.hire()
        for key, task in reversed(worker.held.items()):
            self._strikes[key] += 1
            if self._strikes[key] <= ALONE_AFTER:
                self._queue.appendleft(task)
            else:
                note = f"Its worker died {self._strikes[key]} times, the last with no other text."
                yield Attacked(bare_result(task.example, "error", label=task.label, note=note))
