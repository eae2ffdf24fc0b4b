"""Arrays in MATLAB files: of version 7.3, which is HDF5, or of the Level 5 format before it.

Level 5 is read here, after MathWorks' "MAT-File Format". SciPy's reader trusts the sizes and types
in a file, so damage can crash it or fill the memory. This one only ever slices bytes that exist.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playdepth.runtime.errors import InputError, PlaydepthError, needs_extra

MAX_BYTES = 2**30
"""Of a Level 5 file's contents, or of one array read from an HDF5 file."""

_HEADER_BYTES = 128
_BYTE_ORDERS = {b"\0\1IM": "<", b"\1\0MI": ">"}  # the version, then "MI", as two 16-bit numbers
_DTYPES = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    9: "f8",
    12: "i8",
    13: "u8",
}
_COMPRESSED = 15
_STRUCT_CLASS, _NUMERIC_CLASSES = 2, range(6, 16)
_BEST_COMPRESSION = 1032  # of deflate


@contextmanager
def open_mat(path: Path, expected: str) -> Iterator[Any]:
    """The variables as nested mappings. A failed look-up in the block names what was `expected`."""
    try:
        with path.open("rb") as file:
            order = _BYTE_ORDERS.get(file.read(_HEADER_BYTES)[-4:])
        if order:
            yield _variables(path, order)
            return
        with needs_extra("matlab"):
            import h5py
        with h5py.File(path, "r") as variables:
            yield variables
    except PlaydepthError:
        raise
    except Exception as error:  # damage shows as errors of many kinds
        raise InputError(f"{path} does not hold {expected} ({error}). Copy it again.") from error


def as_array(variable: Any, index: int | None = None) -> NDArray[Any]:
    """A variable from `open_mat`, or one `index` of its last axis, with MATLAB's order of axes."""
    if isinstance(variable, np.ndarray):
        return variable if index is None else variable[..., index]
    wanted = variable.nbytes if index is None else variable.nbytes // len(variable)
    # HDF5 makes up the values of any part that is not stored, however large it claims to be.
    if wanted > MAX_BYTES or variable.nbytes > _BEST_COMPRESSION * variable.file.id.get_filesize():
        raise ValueError(f"{variable.name} claims {variable.nbytes:,} bytes")
    return np.asarray(variable[() if index is None else index]).T.squeeze()


def _variables(path: Path, order: str) -> dict[str, Any]:
    room = MAX_BYTES - path.stat().st_size
    if room < 0:
        raise ValueError("it is above 1 GiB")
    variables = {}
    for kind, data in _elements(memoryview(path.read_bytes())[_HEADER_BYTES:], order):
        if kind == _COMPRESSED:
            _, size = struct.unpack(f"{order}II", zlib.decompressobj().decompress(data, 8))
            if (room := room - size) < 0:
                raise ValueError("its contents are above 1 GiB")
            stream = zlib.decompressobj()
            data = memoryview(stream.decompress(data, size + 16))[8:]
            if not stream.eof:
                raise ValueError("a compressed variable has the wrong size")
        name, variables[name] = _matrix(data, order)
    return variables


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """The type and bytes of each tagged element."""
    while data:
        kind, size = struct.unpack_from(f"{order}II", data)
        start = 8
        if kind >> 16:  # up to 4 bytes fit in the tag itself
            start, size, kind = 4, kind >> 16, kind & 0xFFFF
        end = start + size
        if end > len(data):
            raise ValueError("it is cut short")
        yield kind, data[start:end]
        data = data[end if kind == _COMPRESSED else end + -end % 8 :]


def _matrix(data: memoryview, order: str) -> tuple[str, Any]:
    """A name, and an array or a struct's fields. Text, cells and objects are not needed: None."""
    if not data:
        return "", None
    (_, flags), (_, sizes), (_, label), *parts = _elements(data, order)
    name = bytes(label).decode("latin-1")
    array_class = struct.unpack_from(f"{order}I", flags)[0] & 0xFF
    if array_class != _STRUCT_CLASS and array_class not in _NUMERIC_CLASSES:
        return name, None
    shape = np.frombuffer(sizes, f"{order}u4").tolist()
    if array_class != _STRUCT_CLASS:
        kind, values = parts[0]
        return name, np.frombuffer(values, order + _DTYPES[kind]).reshape(
            shape, order="F"
        ).squeeze()
    if math.prod(shape) != 1:
        return name, None
    (_, length), (_, labels), *fields = parts
    keys = np.frombuffer(labels, f"S{struct.unpack(f'{order}I', length)[0]}") if labels else ()
    return name, {
        key.partition(b"\0")[0].decode("latin-1"): _matrix(field, order)[1]
        for key, (_, field) in zip(keys, fields, strict=True)
    }
