"""`--workers` and `--ray-address`: whole engines in Ray actors, with the driver alone writing.

Ray is imported only once workers are wanted.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from wordflip.core.options import Transport
from wordflip.engine.scheduler import Engine
from wordflip.runner.job import Job
from wordflip.victims.base import Victim

if TYPE_CHECKING:
    from wordflip.runner.cluster.crew import Crew
    from wordflip.runner.cluster.dispatch import Dispatcher


class _Kept:
    """A connection and a crew that may outlast one run."""

    def __init__(self) -> None:
        self.stack = ExitStack()
        self.crew: Crew | None = None
        self.shape: object = None
        self.victim: Victim | None = None

    def release(self) -> None:
        self.crew = self.shape = self.victim = None
        self.stack.close()


_kept: ContextVar[_Kept | None] = ContextVar("kept", default=None)


@contextmanager
def keeping_workers() -> Iterator[None]:
    """Runs in this block share one Ray and one crew. Workers keep their model for as long as the
    runs are given the same victim.
    """
    if _kept.get() is not None:
        yield
        return
    kept = _Kept()
    token = _kept.set(kept)
    try:
        yield
    finally:
        _kept.reset(token)
        kept.release()


def wants_workers(transport: Transport) -> bool:
    """Names a missing extra, so ask before any query is spent."""
    if transport.workers == 1 and transport.ray_address is None:
        return False
    import_module("wordflip.runner.cluster.connection")
    return True


@contextmanager
def ray_workers(job: Job, engine: Engine) -> Iterator["Dispatcher"]:
    """An executor over the job's workers, once each has built its copy of `engine`."""
    from wordflip.runner.cluster.actor import Briefing
    from wordflip.runner.cluster.crew import pickled
    from wordflip.runner.cluster.dispatch import Dispatcher

    gateway, size = engine.gateway, job.transport.workers
    with keeping_workers():
        kept = _kept.get()
        assert kept is not None
        briefing = Briefing(
            _workers_job(job),
            str(Path.cwd()),
            gateway.victim.info.fingerprint,
            engine.reader,
            engine.rules.keep_trials,
            gateway.known_good,
            cached=gateway.cache is not None,
            same_model=kept.victim is gateway.victim,
        )
        wire = pickled(briefing)
        try:
            crew = _crew_for(job, gateway.victim, kept)
            crew.brief(wire, size)
            dispatcher = Dispatcher(crew, gateway, size)
            dispatcher.wait_until_loaded()
            yield dispatcher
        except BaseException:
            kept.release()  # its workers may be halfway through something
            raise
        for worker in crew.busy:  # replacements that were not ready in time
            crew.dismiss(worker)


def _crew_for(job: Job, victim: Victim, kept: _Kept) -> "Crew":
    from wordflip.runner.cluster.connection import connected, share_out
    from wordflip.runner.cluster.crew import Crew

    address, size = job.transport.ray_address, job.transport.workers
    wants_gpu = not victim.info.remote and job.model_options.device not in ("cpu", "mps")
    if kept.crew is None or kept.shape != (address, size, wants_gpu):
        kept.release()
        cores = kept.stack.enter_context(connected(address, size))
        kept.crew = Crew(share_out(size, wants_gpu), cores)
        kept.stack.callback(kept.crew.disband)
    kept.shape, kept.victim = (address, size, wants_gpu), victim
    return kept.crew


def _workers_job(job: Job) -> Job:
    transport, options = job.transport, job.model_options
    transport = replace(
        transport,
        concurrency=max(1, transport.concurrency // transport.workers),
        rate_limit=transport.rate_limit and max(transport.rate_limit / transport.workers, 0.001),
    )
    if options.device is not None and options.device.startswith("cuda"):
        options = replace(options, device="cuda")  # Ray shows each worker only its own card
    data = replace(job.data, examples=())
    return replace(job, data=data, model_options=options, transport=transport)
