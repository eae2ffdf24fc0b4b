"""The one way that playdepth compiles a function."""

import hashlib
import logging
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba.core import event
from numba.core.dispatcher import Dispatcher


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile with Numba, free of the GIL and cached on disk. Options go to `numba.njit`.

    Numba caches beside the source or, where that is read-only, in the user's cache folder.
    """
    if function is None:
        return partial(kernel, **options)
    # Numba notices a change to the kernel's own file only, but compiles in the kernels that it
    # calls from other files. It names the cache after the function, so the name covers those.
    function.__qualname__ += f"_{_digest_of_imported_kernels(function.__module__)}"
    return numba.njit(function, **{"nogil": True, "cache": True, "error_model": "numpy", **options})


class _Announcer(event.Listener):
    """Tells whoever is waiting why the first run is slow. Loading from the cache is silent."""

    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].__module__.startswith("playdepth."):
            self.announced = True
            logging.getLogger(__name__).info("Compiling for this processor. It happens once.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())


@cache
def _digest_of_imported_kernels(module: str) -> str:
    homes = {
        value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
        for value in vars(sys.modules[module]).values()
    }
    digest = hashlib.sha256()
    for home in sorted(name for name in homes - {module} if _is_compiled(name)):
        digest.update(Path(sys.modules[home].__file__ or "").read_bytes())
        digest.update(_digest_of_imported_kernels(home).encode())
    return digest.hexdigest()[:8]


def _is_compiled(module: object) -> bool:
    if not isinstance(module, str) or not module.startswith("playdepth."):
        return False
    names = vars(sys.modules[module])
    if "intrinsic" in names:
        return True
    return any(
        isinstance(each, Dispatcher) and each.__module__ == module for each in names.values()
    )
