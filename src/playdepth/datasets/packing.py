"""Arrays as the bytes that a frame file stores. docs/dataset-format.md specifies them."""

import io
import math
from compression import zstd
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Map

UNKNOWN, SKY = 0, 65535
DEPTH_STEPS = SKY - 2
NEAREST, FARTHEST = 1e-9, 1e15
"""Nearer is stored as unknown and farther as sky, which bounds the error at 0.043%."""
NO_NORMAL = -128
FLOW_STEPS, NO_FLOW = 1024, -(2**31)
"""Steps to a pixel, and the code for unknown."""
MAX_LAYER_BYTES = 2**30


def pack(array: NDArray) -> bytes:
    """A compressed .npy file of each row less the row above, in wrapping integer arithmetic."""
    steps = np.empty(array.shape, array.dtype)
    steps[0] = array[0]
    np.subtract(array[1:], array[:-1], out=steps[1:])
    file = io.BytesIO()
    np.save(file, steps)
    return zstd.compress(file.getbuffer(), level=1)


def unpack(data: bytes) -> NDArray:
    size = zstd.get_frame_info(data).decompressed_size
    if not size or size > MAX_LAYER_BYTES:
        raise ValueError("a layer's size is missing or above 1 GiB")
    # One frame only: `zstd.decompress` would go on into further ones, of any size.
    content = zstd.ZstdDecompressor().decompress(data)
    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    shape, by_columns, dtype = np.lib.format.read_array_header_1_0(file)
    # np.load would first allocate whatever the header claims.
    steps = np.frombuffer(content, dtype, offset=file.tell())
    array = steps.reshape(shape, order="F" if by_columns else "C").copy()
    for above, row in pairwise(array):  # several times faster than cumsum
        row += above
    return array


def encode_depth(depth: Map) -> tuple[NDArray[np.uint16], tuple[float, float]]:
    """Codes spaced evenly in log depth between the map's own nearest and farthest, and those."""
    finite = (depth >= NEAREST) & (depth <= FARTHEST)
    values = depth if finite.all() else depth[finite]
    near, far = (float(values.min()), float(values.max())) if values.size else (1.0, 1.0)
    steps_per_log = DEPTH_STEPS / math.log(far / near) if far > near else 0.0
    with np.errstate(all="ignore"):
        steps = np.log(depth / np.float32(near))
        steps *= np.float32(steps_per_log)
        steps += np.float32(1.5)
        codes = np.clip(steps, 1, SKY - 1, out=steps).astype(np.uint16)
    if values is not depth:
        codes[~finite] = UNKNOWN
        codes[depth > FARTHEST] = SKY
    return codes, (near, far)


def decode_depth(codes: NDArray[np.uint16], near: float, far: float) -> Map:
    table = np.arange(-1, SKY, dtype=np.float32)
    table *= np.float32(math.log(far / near) / DEPTH_STEPS)
    table = np.float32(near) * np.exp(table)
    table[UNKNOWN], table[SKY] = np.nan, np.inf
    return table.take(codes)


def encode_normals(normals: Map) -> NDArray[np.int8]:
    # fmax turns NaN into its other argument.
    return np.rint(np.fmax(np.minimum(normals * np.float32(127), 127), NO_NORMAL)).astype(np.int8)


def decode_normals(codes: NDArray[np.int8]) -> Map:
    normals = codes.astype(np.float32)
    length = np.sqrt(np.einsum("hwc,hwc->hw", normals, normals))
    length[(codes[..., 0] == NO_NORMAL) | (length == 0)] = np.nan
    normals /= length[..., None]
    return normals


def encode_flow(flow: Map) -> NDArray[np.int32]:
    """Flow beyond what the codes reach, two million pixels, is stored as unknown."""
    with np.errstate(over="ignore"):
        steps = np.rint(flow * np.float32(FLOW_STEPS))
    return np.where(np.abs(steps) < -NO_FLOW, steps, NO_FLOW).astype(np.int32)


def decode_flow(codes: NDArray[np.int32]) -> Map:
    return np.where(codes == NO_FLOW, np.nan, codes.astype(np.float32) / FLOW_STEPS)
