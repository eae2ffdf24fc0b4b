"""An iterator that runs ahead on its own thread."""

import threading
from collections import deque
from collections.abc import Generator
from contextlib import closing

_WAIT_FOR_THREAD_SECONDS = 15


def ahead[Value](values: Generator[Value], *, newest_only: bool = False) -> Generator[Value]:
    """Yield `values`, working a few ahead. Its errors are raised here, in their turn.

    With `newest_only`, the source never waits: a value that is not taken in time is dropped.
    """
    waiting: deque[Value] = deque(maxlen=1 if newest_only else 3)
    changed = threading.Condition()
    ended, errors = threading.Event(), list[BaseException]()

    def has_room() -> bool:
        return newest_only or len(waiting) != waiting.maxlen or ended.is_set()

    def end() -> None:
        with changed:
            ended.set()
            changed.notify_all()

    def produce() -> None:
        try:
            with closing(values):
                for value in values:
                    with changed:
                        changed.wait_for(has_room)
                        if ended.is_set():
                            return
                        waiting.append(value)
                        changed.notify_all()
        except BaseException as error:
            errors.append(error)
        finally:
            end()

    thread = threading.Thread(target=produce, name="playdepth-feed", daemon=True)
    thread.start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: waiting or ended.is_set())
                if not waiting:
                    break
                value = waiting.popleft()
                changed.notify_all()
            yield value
        if errors:
            raise errors[0]
    finally:
        end()
        thread.join(_WAIT_FOR_THREAD_SECONDS)
