"""Arrays in MATLAB files, of the old format or the HDF5 one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playdepth.runtime.errors import InputError, needs_extra

MAX_ELEMENTS = 2**29


@contextmanager
def open_mat(path: Path, expected: str) -> Iterator[Any]:
    """The variables as nested mappings. A failed look-up in the block names what was `expected`."""
    with needs_extra("matlab"):
        import h5py
        from scipy.io import matlab
    try:
        if h5py.is_hdf5(path):
            with h5py.File(path, "r") as file:
                yield file
        else:
            yield matlab.loadmat(path, simplify_cells=True)
    except InputError:
        raise
    except Exception as error:  # a damaged file makes SciPy raise errors of any kind
        raise InputError(f"{path} does not hold {expected} ({error}). Copy it again.") from error


def as_array(variable: Any) -> NDArray[Any]:
    """A variable from `open_mat`, with its axes in MATLAB's order, which HDF5 reverses."""
    if not hasattr(variable, "file"):
        return np.asarray(variable)
    if variable.size > MAX_ELEMENTS:
        raise ValueError(f"an array has over {MAX_ELEMENTS:,} elements")
    return np.asarray(variable).T.squeeze()
