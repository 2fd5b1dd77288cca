"""Starts or joins a Ray cluster, and works out each worker's share of it."""

import ipaddress
import logging
import math
import os
import signal
import socket
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from wordflip.core.errors import InputError, RunStopped, describe

LOCAL_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # loopback only, on Linux too; read on first import
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_worker_niceness": "0",  # Ray's 15 starves the workers on a shared machine
}
LOCAL_NODE: dict[str, Any] = {
    # With the dashboard and usage statistics both off, Ray still starts the dashboard's process,
    # which asks three cloud metadata services where it is running. No option turns that off, but
    # Ray tries the port first, and goes on without the process if the port cannot be bound.
    "include_dashboard": False,
    "dashboard_port": -1,
    "resources": {"TPU": 0},  # describing a TPU also calls a metadata service
    "object_store_memory": 256 * 2**20,  # only small messages pass; the default is 30% of memory
}


@contextmanager
def ray_environment(address: str | None) -> Iterator[None]:
    """Import and start Ray in this block. A cluster that we only join keeps its own settings."""
    ours = LOCAL_ENVIRONMENT if address is None else {}
    before = {name: os.environ[name] for name in ours if name in os.environ}
    os.environ.update(ours)
    try:
        yield
    finally:
        for name in ours:
            del os.environ[name]
        os.environ.update(before)


def connect(address: str | None, workers: int) -> None:
    """A local Ray is told of one CPU for each worker, because it starts a process for each."""
    import ray

    if address is not None and address != "auto":
        _check_reachable(address)
    node = {"num_cpus": workers, **LOCAL_NODE} if address is None else {}
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        with ray_environment(address):  # any lower level would log the dashboard's port as an error
            ray.init(address or "local", log_to_driver=False, logging_level=logging.FATAL, **node)
    except Exception as error:
        raise RunStopped(
            f"Ray did not start. Fix this, or leave out --workers and --ray-address, and run "
            f"again: {describe(error)}"
        ) from error
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_terminate)  # Ray has put in its own
    if address is None and not ipaddress.ip_address(ray.util.get_node_ip_address()).is_loopback:
        warnings.warn(
            "Ray was imported earlier, so its workers listen on this machine's network address. "
            "For loopback alone, set RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 before that import.",
            stacklevel=1,
        )


def fair_share(
    nodes: Sequence[dict[str, float]], free_cpus: float, workers: int, wants_gpu: bool
) -> tuple[int, float]:
    """The most CPUs with which every worker fits on a node, and a GPU or a part of one."""
    gpus = sum(resources.get("GPU", 0) for resources in nodes) if wants_gpu else 0
    per_gpu = math.ceil(workers / gpus) if gpus else 0

    def room(resources: dict[str, float], cpus: int) -> float:
        by_cpu = resources.get("CPU", 0) // cpus
        return min(by_cpu, resources.get("GPU", 0) * per_gpu) if gpus else by_cpu

    for cpus in range(max(1, int(free_cpus) // workers), 0, -1):
        if (most := sum(room(resources, cpus) for resources in nodes)) >= workers:
            return cpus, 1 / per_gpu if gpus else 0
    raise InputError(
        f"The Ray cluster has room for {most:.0f} workers at one CPU each, not {workers}. "
        "Lower --workers or add nodes."
    )


def _check_reachable(address: str) -> None:
    """Ray itself would go on trying a dead address for many minutes."""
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
