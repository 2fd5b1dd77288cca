"""Starts or joins a Ray cluster, and works out each worker's share of it."""

import logging
import math
import os
import signal
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple
from unittest.mock import patch
from urllib.parse import urlsplit

from wordflip.core.errors import InputError, RunStopped, describe, needs_extra

with needs_extra("ray", "Running several workers"):
    import ray as ray
    from ray._private import node, ray_constants

STORE_BYTES = 256 * 2**20
"""Only small messages pass through Ray's object store. By default it takes 30% of memory."""


class Share(NamedTuple):
    """What one worker takes, as Ray counts it."""

    cpus: int
    gpus: float


@contextmanager
def private_ray() -> Iterator[None]:
    """Any Ray node started in this block listens on loopback alone and contacts no one.

    With the dashboard and usage statistics both off, Ray still starts the dashboard's process,
    which asks three cloud metadata services where it is running. No option prevents that, so
    the method that starts the process is switched off.
    """
    settings = {
        "RAY_USAGE_STATS_ENABLED": "0",
        ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0",
        "RAY_worker_niceness": "0",  # Ray's 15 starves the workers on a shared machine
    }
    with (
        patch.dict(os.environ, settings),
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        patch.object(node.Node, "start_api_server"),
    ):
        yield


@contextmanager
def connected(address: str | None, workers: int) -> Iterator[int]:
    """Gives the cores behind each of Ray's CPUs. A local Ray is told of one CPU for each worker,
    because it starts a process for each. A program that has called `ray.init` keeps its own Ray.
    """
    if ray.is_initialized():
        yield 1
        return
    with ExitStack() as stack:
        stack.callback(ray.shutdown)
        if address is None:
            with private_ray():
                _init(
                    "local",
                    num_cpus=workers,
                    resources={"TPU": 0},  # describing a TPU also calls a metadata service
                    include_dashboard=False,
                    object_store_memory=STORE_BYTES,
                )
        else:
            _check_reachable(address)
            _init(address)
        yield max(1, _cores() // workers) if address is None else 1


def share_out(workers: int, wants_gpu: bool) -> Share:
    nodes = [machine["Resources"] for machine in ray.nodes() if machine["Alive"]]
    return fair_share(nodes, ray.available_resources().get("CPU", 0), workers, wants_gpu)


def fair_share(
    nodes: Sequence[dict[str, float]], free_cpus: float, workers: int, wants_gpu: bool
) -> Share:
    """The most CPUs with which every worker fits on a node, and a GPU or a part of one."""
    cards = sum(resources.get("GPU", 0) for resources in nodes) if wants_gpu else 0
    to_a_card = math.ceil(workers / cards) if cards else 0

    def seats(resources: dict[str, float], cpus: int) -> float:
        by_cpu = resources.get("CPU", 0) // cpus
        return min(by_cpu, resources.get("GPU", 0) * to_a_card) if cards else by_cpu

    for cpus in range(max(1, int(free_cpus) // workers), 0, -1):
        if sum(seats(resources, cpus) for resources in nodes) >= workers:
            return Share(cpus, 1 / to_a_card if cards else 0)
    most = sum(seats(resources, 1) for resources in nodes)
    raise InputError(
        f"The Ray cluster has room for {most:.0f} workers at one CPU each, not {workers}. "
        "Lower --workers or add nodes."
    )


def _init(address: str, **settings: Any) -> None:
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **settings)
    except Exception as error:
        raise RunStopped(
            f"Ray did not start. Fix this, or leave out --workers and --ray-address, and run "
            f"again: {describe(error)}"
        ) from error
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_terminate)  # Ray has put in its own


def _check_reachable(address: str) -> None:
    """Ray itself would go on trying a dead address for many minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.port is None:
            raise ValueError("it has no port")
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Ray cluster answers at --ray-address {address} ({error}). Give the host:port "
            "that `ray start --head` printed, or auto."
        ) from error


def _cores() -> int:
    """Ray's count, which unlike `os.cpu_count` honours a container's limit."""
    from ray._private.utils import get_num_cpus

    return int(get_num_cpus(override_docker_cpu_warning=True))
