"""The one way that playdepth compiles a function."""

import atexit
import hashlib
import logging
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from types import ModuleType
from typing import Any

from numba import types
from numba.core import event
from numba.core.registry import CPUDispatcher, cpu_target


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile with Numba, free of the GIL and cached on disk. Options are `numba.njit`'s.

    Numba caches beside the source or, where that is read-only, in the user's cache folder.
    """
    if function is None:
        return partial(kernel, **options)
    # Numba notices a change to the kernel's own file only, but compiles in the kernels that it
    # calls from other files. It names the cache after the function, so the name covers those.
    function.__qualname__ += f"_{_digest_of_imported_kernels(function.__module__)}"
    usual = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = _Kernel(function, targetoptions=usual | options)
    compiled.enable_caching()
    return compiled


class _Kernel(CPUDispatcher):
    """A kernel as Python calls it. Other kernels call its `_Subroutine`."""

    @cached_property
    def _subroutine(self) -> _Subroutine:
        options = self.targetoptions | {"no_cpython_wrapper": True}
        return _Subroutine(self.py_func, targetoptions=options)

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self._subroutine)


class _Subroutine(CPUDispatcher):
    """It ends up inside its caller, so it needs no cache, and no code to unpack Python's values."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba would compile it again for each constant that it is given.
        return super().get_call_template([types.unliteral(each) for each in args], kws)


def target_processor() -> str:
    """What kernels are compiled for: this machine's processor, or `NUMBA_CPU_NAME`."""
    return cpu_target.target_context.codegen().magic_tuple()[1]


def compile_alongside(module: str, tasks: Sequence[str], processes: int) -> None:
    """Share out `python -m module TASK...`, if kernels of its package turn out not to be cached.

    Nothing waits for those processes. What they have not cached in time is compiled here.
    """
    _first_compile.package = module.rpartition(".")[0]
    count = min(processes, len(tasks))
    _first_compile.jobs = [[module, *tasks[index::count]] for index in range(count)]


class _FirstCompile(event.Listener):
    """Says why the first run is slow, and starts its helpers. Loading from the cache is silent."""

    def __init__(self) -> None:
        self.jobs: list[list[str]] = []
        self.package = ""
        self._announced = False

    def on_start(self, started: event.Event) -> None:
        home = started.data["dispatcher"].__module__
        if not home.startswith("playdepth."):
            return
        if not self._announced:
            self._announced = True
            # As a warning, it reaches stderr in a program that has not set up logging.
            logging.getLogger(__name__).warning(
                "Compiling for this processor, once. It can take half a minute."
            )
        while self.jobs and home.startswith(self.package):
            with suppress(OSError):  # where no process may be started, all is compiled here
                _start(self.jobs.pop())

    def on_end(self, ended: event.Event) -> None:
        pass


_first_compile = _FirstCompile()
event.register("numba:compile", _first_compile)


def _start(job: list[str]) -> None:
    if not sys.executable or getattr(sys, "frozen", False):  # there is no Python to start
        return
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", *job],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    atexit.register(process.wait)
    atexit.register(process.terminate)  # which runs first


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
    return any(isinstance(each, _Kernel) and each.__module__ == module for each in names.values())
