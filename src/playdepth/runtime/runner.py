"""One function over many items: in this process, on every core, or on a Ray cluster."""

import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from playdepth.runtime.errors import InputError, PlaydepthError, needs_extra
from playdepth.runtime.threads import core_count

_QUEUED_PER_WORKER = 3
_RETRIES = 3
_MOST_WORKERS_ON_WINDOWS = 61
"""Windows waits on 63 handles at most, and the pool needs two itself."""


def run[Item, Result](
    work: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    ray: str | None = None,
) -> Iterator[tuple[Item, Result]]:
    """Yield each item with `work(item)`, as they finish.

    `work` must be picklable, and safe to repeat: an item whose worker dies is tried again. The
    first exception ends the run. There is a worker a core unless `workers` says otherwise, and a
    single worker is this process. `ray` is the address of a running cluster to use instead.
    """
    if workers is not None and workers < 1:
        raise InputError(f"The number of workers must be at least 1, not {workers}.")
    if ray is not None:
        return _on_ray(work, iter(items), cluster_address(ray), workers)
    workers = workers or core_count()
    if sys.platform == "win32":
        workers = min(workers, _MOST_WORKERS_ON_WINDOWS)
    if workers == 1:
        return ((item, work(item)) for item in items)
    return _on_processes(work, iter(items), workers)


def cluster_address(address: str) -> str:
    """The address to join. Given "local" or nothing, Ray would start a cluster of its own."""
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if address != "auto" and not address.rpartition(":")[2].isdecimal():
        raise InputError(
            f"{address!r} is not the address of a running Ray cluster. Give HOST:PORT or auto."
        )
    return address


def _on_processes[Item, Result](
    work: Callable[[Item], Result], items: Iterator[Item], workers: int
) -> Iterator[tuple[Item, Result]]:
    unfinished: dict[int, Item] = {}
    numbered = enumerate(items)
    deaths: Counter[int] = Counter()
    while True:
        try:
            with _pool(workers) as pool:
                running: dict[Future[Result], int] = {
                    pool.submit(work, item): number for number, item in unfinished.items()
                }
                while True:
                    room = _QUEUED_PER_WORKER * workers - len(running)
                    for number, item in islice(numbered, room):
                        unfinished[number] = item
                        running[pool.submit(work, item)] = number
                    if not running:
                        return
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        result = future.result()
                        yield unfinished.pop(running.pop(future)), result
        except BrokenProcessPool as error:
            deaths.update(unfinished.keys())
            if max(deaths.values(), default=0) > _RETRIES:
                raise PlaydepthError(
                    "Worker processes keep dying, perhaps for lack of memory. Use fewer workers; "
                    "a script must start them under `if __name__ == '__main__':`."
                ) from error


@contextmanager
def _pool(workers: int) -> Iterator[ProcessPoolExecutor]:
    # Spawned workers inherit no threads or locks, and behave alike on every system.
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker) as pool:
        try:
            yield pool
        except BaseException:
            pool.kill_workers()
            raise


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to report
    # The pool already fills the cores; the libraries read these when `work` imports them.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A parent that is killed cannot end its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _on_ray[Item, Result](
    work: Callable[[Item], Result], items: Iterator[Item], address: str, workers: int | None
) -> Iterator[tuple[Item, Result]]:
    with _cluster(address) as ray:
        task = ray.remote(num_cpus=1, max_retries=_RETRIES)(_call)
        shared_work = ray.put(work)
        running: dict[Any, Item] = {}
        while True:
            # Asked each time, because a cluster can grow.
            limit = workers or _QUEUED_PER_WORKER * int(ray.cluster_resources().get("CPU", 1))
            for item in islice(items, max(limit - len(running), 0)):
                running[task.remote(shared_work, item)] = item
            if not running:
                return
            (finished,), _ = ray.wait(list(running))
            try:
                result = ray.get(finished)
            except ray.exceptions.RayTaskError as error:
                raise error.cause from None
            except ray.exceptions.RayError as error:
                raise PlaydepthError(
                    f"The Ray cluster lost the job ({type(error).__name__}). "
                    "Check it with `ray status`, then run the same command again."
                ) from error
            yield running.pop(finished), result


def _call[Item, Result](work: Callable[[Item], Result], item: Item) -> Result:
    return work(item)


@contextmanager
def _cluster(address: str) -> Iterator[Any]:
    """Ray, connected to the cluster at `address`."""
    with needs_extra("cluster"):
        import ray
    if ray.is_initialized():
        yield ray
        return
    try:
        if address != "auto":  # Ray itself would keep trying for minutes
            place = urlsplit(address if "://" in address else f"//{address}")
            socket.create_connection((place.hostname, place.port or 0), timeout=10).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0][:160]
        raise PlaydepthError(
            f"Cannot join a Ray cluster at {address} ({cause}). "
            "Check the address, and the cluster's token if it has one, with `ray status`."
        ) from error
    try:
        yield ray
    finally:
        ray.shutdown()
