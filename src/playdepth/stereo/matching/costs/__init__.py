"""Matching costs: how unlike two pixels are. Each is one file, and one line of `COSTS`.

A cost's file has two kernels, which work on vectors of `LANES` pixels (see `lanes`):

- `describe_row(image, y, planes)` writes a descriptor of up to `PLANES` bytes for each pixel in
  row `y` of a padded grey image;
- `compare(a, b)` takes two descriptors, each a tuple of `PLANES` vectors, and returns the cost.
  The penalties assume costs from 0 to 32, with unrelated pixels near 16.
"""

from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

from numba import types
from numba.extending import NativeValue, models, overload, register_model, unbox

from playdepth.runtime.errors import InputError
from playdepth.runtime.kernels import kernel

COSTS = {
    "census": import_module(".census", __name__),
    "birchfield-tomasi": import_module(".birchfield_tomasi", __name__),
}


@dataclass(frozen=True)
class Cost:
    """A cost by its name. Kernels take it as an argument, and are compiled anew for each one."""

    name: str

    def __post_init__(self) -> None:
        if self.name not in COSTS:
            raise InputError(f"There is no cost {self.name!r}. Choose from {', '.join(COSTS)}.")

    @cached_property
    def _numba_type_(self) -> Any:
        return _CostType(self.name)


CENSUS = Cost("census")


class _CostType(types.Dummy):
    """A cost as Numba sees it: the type holds the name, and the value holds nothing."""


register_model(_CostType)(models.OpaqueModel)
unbox(_CostType)(lambda _, __, unboxer: NativeValue(unboxer.context.get_dummy_value()))


def _module_of(cost: Cost) -> Any:
    return COSTS[cost.name]


@overload(_module_of, strict=False)
def _compile_module_of(cost: Any) -> Any:
    """The choice is made while compiling, so it takes no time when a kernel runs."""
    module = COSTS[cost.name]
    return lambda cost: module


@kernel
def describe_row(cost: Cost, image: Any, y: int, planes: Any) -> None:
    _module_of(cost).describe_row(image, y, planes)


@kernel
def compare(cost: Cost, a: Any, b: Any) -> Any:
    return _module_of(cost).compare(a, b)
