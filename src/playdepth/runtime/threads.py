"""Running kernels on every core. Plain threads, because Numba's own do not survive a fork."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

_BACKGROUND_NICENESS = 10
"""About a tenth of a busy core. With less, a thread that was stopped holding the GIL would keep
the others waiting for long."""
_limit: ContextVar[int] = ContextVar("limit", default=sys.maxsize)


def core_count() -> int:
    """The cores that this process may use."""
    return os.process_cpu_count() or 1


def thread_count(wanted: int | None = None) -> int:
    """`wanted`, or all cores, within the calling thread's `thread_limit`."""
    return min(wanted or core_count(), _limit.get())


@contextmanager
def thread_limit(threads: int | None) -> Iterator[None]:
    """Keep the work inside to `threads` threads: ours, OpenCV's and BLAS's. None is no limit.

    Those libraries have one setting for the whole process, so other threads share it meanwhile.
    """
    if threads is None or threads >= _limit.get():
        yield
        return
    with _limit.set(threads), _libraries.limited(threads):
        yield


def in_background[Result](work: Callable[[], Result], *, urgent: bool = False) -> Future[Result]:
    """Do `work` on one new thread, which on Linux gives way to the others unless it is `urgent`."""

    def run() -> Result:
        if sys.platform == "linux" and not urgent:  # elsewhere, niceness is the whole process's
            os.nice(_BACKGROUND_NICENESS)
        with thread_limit(1):
            return work()

    executor = ThreadPoolExecutor(1, thread_name_prefix="playdepth-background")
    future = executor.submit(run)
    executor.shutdown(wait=False)
    return future


def for_each[Item](
    work: Callable[[Item], object], items: Sequence[Item], threads: int | None = None
) -> None:
    """Call `work` on every item, on `threads` threads (all cores by default), this one included."""
    waiting = iter(items)

    def drain() -> None:
        for item in waiting:
            work(item)

    extra = min(thread_count(threads), len(items)) - 1
    others = [_pool(os.getpid()).submit(drain) for _ in range(extra)]
    try:
        drain()
    finally:
        for other in others:
            if not other.cancel():
                other.result()


def row_bands(height: int, rows: int, head_start: int = 0) -> list[tuple[int, int]]:
    """(top, bottom) of an even number of like bands, of about `rows` rows or fewer.

    They depend on the image alone, so results do not change with the number of threads. Of only
    two, the first gets up to `head_start` more rows, which it does while the second thread wakes.
    """
    count = min(height, 2 * -(-height // (2 * rows)))
    if count == 2:
        middle = (height + min(head_start, height // 4)) // 2
        return [(0, middle), (middle, height)]
    return [(height * band // count, height * (band + 1) // count) for band in range(count)]


class _Libraries:
    """OpenCV's and BLAS's threads: the least of the limits in force, or else the user's setting."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._limits: list[int] = []
        self._undo = ExitStack()

    @contextmanager
    def limited(self, threads: int) -> Iterator[None]:
        self._change(self._limits.append, threads)
        try:
            yield
        finally:
            self._change(self._limits.remove, threads)

    def _change(self, change: Callable[[int], None], threads: int) -> None:
        import cv2

        with self._lock:
            before = min(self._limits, default=None)
            change(threads)
            if (least := min(self._limits, default=None)) == before:
                return
            self._undo.close()
            if least is not None:
                self._undo.callback(cv2.setNumThreads, cv2.getNumThreads())
                cv2.setNumThreads(min(least, cv2.getNumThreads()))
                self._undo.enter_context(_blas().limit(limits=least))


_libraries = _Libraries()


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process: a forked child inherits none of its parent's threads."""
    return ThreadPoolExecutor(thread_name_prefix=f"playdepth-{process}")
