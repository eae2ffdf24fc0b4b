"""JPEG through libjpeg-turbo, heeding its warnings: other readers paint over damage in silence."""

import re
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from playdepth.formats.samples import Samples, exif_tags, pillow_samples

_COLOUR_SPACES = {"RGB": "RGB", "L": "GRAY", "CMYK": "CMYK"}
_DAMAGE = re.compile("premature end|bad huffman|bad arithmetic|instead of RST", re.IGNORECASE)
_SPARE_BYTES = re.compile(r"(\d+) extraneous bytes")
_MOST_SPARE_BYTES = 64
"""Webcams leave a few bytes after the last block. A decoder that lost its place leaves more."""
_ZEROED = bytes(512)

_PROGRESSIVE, _HUFFMAN_TABLES, _START_OF_SCAN = 0xC2, 0xC4, 0xDA
_END_OF_IMAGE = b"\xff\xd9"


def jpeg_samples(path: Path, picture: Any) -> Samples:
    """The current picture of a JPEG or MPO file that Pillow has open."""
    start = picture.offset if picture.format == "MPO" else 0
    values = _decode(path.read_bytes()[start:], picture.mode)
    if values is None:
        return pillow_samples(picture)
    if picture.mode == "CMYK":
        values = ~values  # Adobe stores inks inverted, and all others follow
    values = _upright(values[..., 0] if picture.mode == "L" else values, exif_tags(picture))
    return Samples(values, profile=picture.info.get("icc_profile"))


def _upright(values: NDArray[Any], exif: dict[int, Any]) -> NDArray[Any]:
    from PIL.ExifTags import Base

    orientation = exif.get(Base.Orientation, 1)
    if orientation not in range(2, 9):
        return values
    import cv2

    if orientation >= 5:
        values = cv2.transpose(values)
    axis = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)  # -1 is both
    return values if axis is None else cv2.flip(values, axis)


def _decode(data: bytes, mode: str) -> NDArray[Any] | None:
    """(H, W, channels) samples as stored, for a Pillow `mode`. Damage raises a ValueError.

    None is a file that is sound but unusual, which a more lenient decoder can take.
    """
    import simplejpeg

    samples, spare = None, 0
    try:
        samples = simplejpeg.decode_jpeg(data, _COLOUR_SPACES[mode], strict=True)
    except ValueError as error:
        if _DAMAGE.search(str(error)):
            raise
        if found := _SPARE_BYTES.search(str(error)):
            spare = int(found[1])
    if spare > _MOST_SPARE_BYTES or _ZEROED in data:
        _check_scan(data, spare)
    return samples


def _check_scan(data: bytes, spare: int) -> None:
    """Zeros are valid Huffman codes, so a decoder can cross them and end up in step by chance."""
    start, zeros_can_be_picture = _read_header(data)
    scan = data[start : data.index(_END_OF_IMAGE, start)]
    if spare > _MOST_SPARE_BYTES:
        scan, padding = scan[:-spare], scan[-spare:]
        if any(padding):  # hardware encoders fill their buffer with zeros
            raise ValueError("the picture ends before its data does")
    if not zeros_can_be_picture and _ZEROED in scan:
        raise ValueError("part of the picture's data is zeroed")


def _read_header(data: bytes) -> tuple[int, bool]:
    """Where the scan starts, and whether a flat area would be coded as a run of zeros.

    It would where the all-zero code of the luma's AC table means "end of block" (T.81, B.2.4.2).
    """
    at, marker, progressive, first_symbol = 2, 0, False, 0
    while marker != _START_OF_SCAN:
        at = data.index(b"\xff", at)
        marker = data[at + 1]
        if marker in (0x00, 0xFF):  # fill
            at += 1
            continue
        end = at + 2 + int.from_bytes(data[at + 2 : at + 4])
        progressive |= marker == _PROGRESSIVE
        table = at + 4
        while marker == _HUFFMAN_TABLES and table < end:
            if data[table] == 0x10:  # AC table 0
                first_symbol = data[table + 17]
            table += 17 + sum(data[table + 1 : table + 17])
        at = end
    return at, progressive or first_symbol == 0
