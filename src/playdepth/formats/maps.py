"""Maps of numbers in PFM, NPY, EXR and 16-bit PNG files. In memory the top row comes first."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError

import numpy as np

from playdepth.formats.images import check_size, decode_with_opencv, open_image
from playdepth.formats.png import write_png
from playdepth.geometry.arrays import Map
from playdepth.runtime.atomic import replacing
from playdepth.runtime.errors import InputError

MAX_HEADER_BYTES = 4096
INVERSE_KEY = "inverse depth at black and white"

NPY_DAMAGE = (ValueError, EOFError, SyntaxError, TokenError, TypeError, OverflowError)
"""What NumPy raises for a damaged file, whose header it parses as Python."""

_DAMAGE = (*NPY_DAMAGE, RuntimeError, IndexError)
_GAP = rb"(?:\s|#[^\n]*\n)+"
_PFM_HEADER = re.compile(
    rb"P([fF])%b(\d{1,9})%b(\d{1,9})%b([-+]?)\d*\.?\d+\.?(?:[eE][-+]?\d+)?[ \t]*(\r\n|\s)"
    % (_GAP, _GAP, _GAP)
)


def read_map(path: Path) -> Map:
    """The numbers in a PFM, NPY or EXR file, as stored: callers translate its sentinels."""
    readers = {".pfm": read_pfm, ".npy": read_npy, ".exr": read_exr}
    if path.suffix.lower() not in readers:
        raise InputError(f"{path} is not a map of floats. Give a {', '.join(readers)} file.")
    return readers[path.suffix.lower()](path)


def read_depth(path: Path, *, scale: float | None = None) -> Map:
    """Metres from a PNG, NPY, PFM or EXR file that stores `scale` units a metre.

    Unless told, floats are metres and integers millimetres.
    """
    stored = read_samples(path)
    if stored.ndim != 2:
        raise InputError(f"{path} is a colour picture. Give the grey file that holds the values.")
    if stored.itemsize == 1 and scale is None:
        raise InputError(f"{path} has 8 bits, too few for millimetres. Give 16-bit or float depth.")
    return without_holes(stored) / np.float32(scale or (1 if stored.dtype.kind == "f" else 1000))


def read_samples(path: Path) -> np.ndarray:
    """The numbers in an NPY, PFM, EXR, PNG or TIFF file, of their stored type."""
    readers = {".npy": _npy_samples, ".pfm": read_pfm, ".exr": read_exr}
    return readers.get(path.suffix.lower(), read_png_samples)(path)


def without_holes(stored: np.ndarray) -> Map:
    """As floats. Sensors mark a missing integer with 0 or with their largest, so both are NaN."""
    values = stored.astype(np.float32)
    if stored.dtype.kind != "f":
        largest = np.iinfo(stored.dtype).max
        values[(stored <= 0) | (stored == largest) | (stored == 65535)] = np.nan
    return values


def read_pfm(path: Path) -> Map:
    """(H, W) or (H, W, 3), as stored. Disparity files mark unknown pixels with +inf."""
    with _reading(path, "PFM"), path.open("rb") as file:
        header = _PFM_HEADER.match(file.read(MAX_HEADER_BYTES))
        if header is None:
            raise ValueError("its header is malformed")
        width, height = int(header[2]), int(header[3])
        check_size(width, height, path)
        shape = (height, width, 3) if header[1] == b"F" else (height, width)
        if path.stat().st_size < header.end() + 4 * math.prod(shape):
            raise ValueError("it is truncated")
        file.seek(header.end())
        values = np.fromfile(file, "<f4" if header[4] == b"-" else ">f4", math.prod(shape))
    return np.ascontiguousarray(values.reshape(shape)[::-1], np.float32)


def write_pfm(path: Path, values: Map) -> None:
    """Unknown is written as +inf, the only marker that Middlebury's tools know."""
    height, width = values.shape[:2]
    rows = np.fmin(values[::-1], np.inf)
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(f"{'PF' if values.ndim == 3 else 'Pf'}\n{width} {height}\n-1.0\n".encode())
        file.write(np.ascontiguousarray(rows, "<f4").data)


def read_npy(path: Path) -> Map:
    return _npy_samples(path).astype(np.float32, copy=False)


def _npy_samples(path: Path) -> np.ndarray:
    with _reading(path, "NPY"):
        stored = np.lib.format.open_memmap(path, mode="r")  # sizes are checked before any data
        if stored.ndim not in (2, 3) or stored.dtype.kind not in "uif":
            raise ValueError(f"it holds {stored.dtype} of shape {stored.shape}, not a map")
        check_size(stored.shape[1], stored.shape[0], path)
        return np.array(stored, order="C")


def write_npy(path: Path, values: Map) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.save(file, np.asarray(values, np.float32))


def read_exr(path: Path) -> Map:
    """(H, W) from the Z channel or the only one; (H, W, 3) from a colour file."""
    import OpenEXR

    with _reading(path, "EXR"):
        with path.open("rb") as file:
            if file.read(4) != b"v/1\x01":
                raise ValueError("its header is malformed")
        low, high = OpenEXR.File(str(path), header_only=True).header()["dataWindow"]
        check_size(int(high[0]) - int(low[0]) + 1, int(high[1]) - int(low[1]) + 1, path)
        channels = OpenEXR.File(str(path), separate_channels=True).channels()
        names = ["Z"] if "Z" in channels else list(channels)
        if {"R", "G", "B"} <= set(names):
            return np.dstack([channels[name].pixels for name in "RGB"]).astype(np.float32)
        if len(names) != 1:
            raise ValueError(f"it has no Z channel among {', '.join(names)}")
        return np.asarray(channels[names[0]].pixels, np.float32)


def write_exr(path: Path, values: Map, *, channel: str = "Z") -> None:
    """Lossless 32-bit floats: one named channel, or RGB for (H, W, 3)."""
    import OpenEXR

    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    channels = {"RGB" if values.ndim == 3 else channel: np.ascontiguousarray(values, np.float32)}
    with replacing(path) as draft:
        try:
            OpenEXR.File(header, channels).write(str(draft))
        except RuntimeError as error:
            raise OSError(f"{path} could not be written: {error}") from error


def read_png_samples(path: Path) -> np.ndarray:
    """A PNG's stored integers, unscaled and unrotated: (H, W), or (H, W, 3) in RGB order."""
    import cv2

    with open_image(path) as picture:
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR | cv2.IMREAD_IGNORE_ORIENTATION
        samples = decode_with_opencv(path, picture, flags)
    return cv2.cvtColor(samples, cv2.COLOR_BGR2RGB) if samples.ndim == 3 else samples


def read_png16(path: Path, *, scale: float) -> Map:
    """Stored integers divided by `scale`, with NaN for 0."""
    samples = read_png_samples(path)
    if samples.ndim != 2:
        raise InputError(f"{path} is a colour picture. Give the grey PNG that holds the values.")
    values = np.divide(samples, scale, dtype=np.float32)
    values[samples == 0] = np.nan
    return values


def write_png16(path: Path, values: Map, *, scale: float) -> None:
    """Values times `scale`. What is unknown, negative or too large is 0, and nothing else is."""
    scaled = values * np.float32(scale)
    scaled += np.float32(0.5)
    fits = (values >= 0) & (scaled < 65536)
    levels = np.fmin(np.fmax(scaled, 1, out=scaled), 65535, out=scaled).astype(np.uint16)
    write_png(path, np.multiply(levels, fits, out=levels))


def write_png16_span(path: Path, values: Map, span: tuple[float, float], *, key: str) -> None:
    """Black to white across `span`, which the file records as text under `key`. NaN is black."""
    low, high = span
    levels = values - np.float32(low)
    levels *= np.float32(65535 / (high - low))
    levels = np.fmax(np.rint(levels, out=levels).clip(0, 65535, out=levels), 0, out=levels)
    write_png(path, levels.astype(np.uint16), {key: f"{low:.9g} {high:.9g}"})


@contextmanager
def _reading(path: Path, format_name: str) -> Iterator[None]:
    if not path.is_file():
        raise InputError(f"{path} does not exist. Check the path.")
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a readable {format_name} file ({error}). Export it again."
        ) from error
