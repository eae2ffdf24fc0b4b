"""Running kernels on every core. Plain threads, because Numba's own do not survive a fork."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache


def core_count() -> int:
    """The cores that this process may use."""
    return os.process_cpu_count() or 1


def for_each[Item](
    work: Callable[[Item], object], items: Sequence[Item], threads: int | None = None
) -> None:
    """Call `work` on every item, on `threads` threads (all cores by default), this one included."""
    waiting = iter(items)

    def drain() -> None:
        for item in waiting:
            work(item)

    extra = min(threads or core_count(), len(items)) - 1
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


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process: a forked child inherits none of its parent's threads."""
    return ThreadPoolExecutor(thread_name_prefix=f"playdepth-{process}")
