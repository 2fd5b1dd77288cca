"""`--workers` and `--ray-address`: whole engines in Ray actors, with the driver alone writing.

Ray is imported only once workers are wanted.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from wordflip.core.errors import needs_extra
from wordflip.core.options import Transport
from wordflip.core.text import ModelInput
from wordflip.engine.scheduler import Engine
from wordflip.runner.cluster.actor import RunSetup
from wordflip.runner.cluster.connection import ray_environment
from wordflip.runner.job import Job
from wordflip.victims.rows import Row

if TYPE_CHECKING:
    from wordflip.runner.cluster.dispatch import Dispatcher
    from wordflip.runner.cluster.pool import WorkerPool

_kept: ContextVar[list["WorkerPool"] | None] = ContextVar("kept", default=None)


@contextmanager
def keeping_workers() -> Iterator[list["WorkerPool"]]:
    """Runs in this block share one Ray and one pool, which the list holds once it is started.

    Workers keep their model for as long as the runs are given the same victim.
    """
    if (kept := _kept.get()) is not None:
        yield kept
        return
    token = _kept.set(kept := [])
    try:
        yield kept
    finally:
        _kept.reset(token)
        if kept:
            kept.pop().close()


def wants_workers(transport: Transport) -> bool:
    """Names a missing extra, so ask before any query is spent."""
    if transport.workers == 1 and transport.ray_address is None:
        return False
    with needs_extra("ray", "Running several workers"), ray_environment(transport.ray_address):
        import_module("wordflip.runner.cluster.pool")
    return True


@contextmanager
def ray_workers(
    job: Job, engine: Engine, controls: Sequence[tuple[ModelInput, Row]], noise: float | None
) -> Iterator["Dispatcher"]:
    """An executor over the job's workers, once each has built its copy of `engine`."""
    from wordflip.runner.cluster.dispatch import Dispatcher
    from wordflip.runner.cluster.pool import WorkerPool, pickled

    gateway, victim = engine.gateway, engine.gateway.victim
    wants_gpu = not victim.info.remote and job.model_options.device not in ("cpu", "mps")
    shape = job.transport.ray_address, job.transport.workers, wants_gpu
    with keeping_workers() as kept:
        setup = RunSetup(
            _workers_job(job),
            str(Path.cwd()),
            victim.info.fingerprint,
            engine.reader,
            engine.rules.keep_trials,
            engine.rules.neutrality,
            engine.rules.evading and engine.rules.evading.sender,
            gateway.known_good,
            controls,
            noise,
            same_model=bool(kept) and kept[0].victim is victim,
        )
        wire = pickled(setup)
        if kept and kept[0].shape != shape:
            kept.pop().close()
        pool = kept.pop() if kept else WorkerPool(*shape)
        try:
            pool.victim = victim
            yield Dispatcher(pool, gateway, wire)
        except BaseException:
            pool.close()  # its workers may be halfway through something
            raise
        kept.append(pool)
        for worker in pool.busy:  # replacements that were not ready in time
            pool.stop_worker(worker)


def _workers_job(job: Job) -> Job:
    transport, options = job.transport, job.model_options
    transport = replace(
        transport,
        concurrency=max(1, transport.concurrency // transport.workers),
        rate_limit=transport.rate_limit and max(transport.rate_limit / transport.workers, 0.001),
    )
    if options.device is not None and options.device.startswith("cuda"):
        options = replace(options, device="cuda")  # Ray shows each worker only its own card
    data = replace(job.data, examples=(), reference=())
    return replace(job, data=data, model_options=options, transport=transport)
