"""Writing PNG with ISA-L's deflate, which is four times as fast as the image libraries' zlib."""

import struct
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from playdepth.runtime.atomic import replacing

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_GREY, _RGB = 0, 2
_MINUS_ROW_ABOVE = 2


def write_png(path: Path, samples: np.ndarray, text: Mapping[str, str] | None = None) -> None:
    """(H, W) grey or (H, W, 3) RGB, of uint8 or uint16. `text` is stored as ASCII text chunks."""
    from isal import isal_zlib

    height, width = samples.shape[:2]
    stored = (
        np.ascontiguousarray(samples, f">u{samples.itemsize}").reshape(height, -1).view(np.uint8)
    )
    rows = np.empty((height, 1 + stored.shape[1]), np.uint8)
    rows[:, 0], rows[0, 1:] = _MINUS_ROW_ABOVE, stored[0]
    np.subtract(stored[1:], stored[:-1], out=rows[1:, 1:])
    colour = _RGB if samples.ndim == 3 else _GREY
    chunks = [
        (b"IHDR", struct.pack(">IIBBxxx", width, height, 8 * samples.itemsize, colour)),
        *((b"tEXt", f"{key}\0{value}".encode("ascii")) for key, value in (text or {}).items()),
        (b"IDAT", isal_zlib.compress(rows.data, 1)),
        (b"IEND", b""),
    ]
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(_SIGNATURE)
        for kind, data in chunks:
            checksum = zlib.crc32(data, zlib.crc32(kind))
            file.writelines([struct.pack(">I", len(data)), kind, data, struct.pack(">I", checksum)])
