"""Zeroed stretches, as a failed copy or disk leaves them, in formats whose decoders miss them.

They take zeros for data. A flat area compresses to zeros too, but only to so many.
"""

from pathlib import Path
from typing import Any

from playdepth.formats.heif import coded_pictures
from playdepth.formats.samples import quietly

_SHORTEST_RUN = 1024
_PIXELS_A_ZERO = 512
"""A zero byte of lossy WebP, AVIF or JPEG 2000 stands for at least this many flat pixels."""
_PIXELS_A_ZERO_IN_TIFF = 32
_CODED_TIFF = ("jpeg", "tiff_adobe_deflate", "tiff_deflate")
_JPEG2000_START = b"\xff\x4f\xff\x51"


def check_for_zeros(path: Path, picture: Any) -> None:
    """Raise an error if a file that Pillow has open holds more zeros than its picture can.

    Only coded pictures are searched, since cameras and editors pad their metadata with zeros.
    """
    pixels = picture.width * picture.height
    most = pixels // _PIXELS_A_ZERO
    match picture.format:
        case "PNG" if bytes(_SHORTEST_RUN) in path.read_bytes():
            _check_png_sums(path)
            return
        case "HEIF":
            parts, most = coded_pictures(path.read_bytes(), b"hvc1"), 0  # HEVC escapes its zeros
        case "AVIF":
            parts = coded_pictures(path.read_bytes(), b"av01")
        case "JPEG2000":
            parts = [path.read_bytes().partition(_JPEG2000_START)[2]]
        case "WEBP":
            parts = _lossy_webp_chunks(path.read_bytes())
        case "TIFF" if picture.info.get("compression") in _CODED_TIFF:
            parts = _tiff_strips(path.read_bytes(), picture.tag_v2)
            most = pixels // len(parts) // _PIXELS_A_ZERO_IN_TIFF
        case _:
            return
    zeros = bytes(max(_SHORTEST_RUN, most))
    if any(zeros in part for part in parts):
        raise ValueError("part of the picture's data is zeroed")


def _check_png_sums(path: Path) -> None:
    """Pillow skips them when it decodes."""
    import PIL.Image

    with quietly(), PIL.Image.open(path, formats=["PNG"]) as picture:
        picture.verify()


def _lossy_webp_chunks(data: bytes) -> list[bytes]:
    """Lossless coding, which alpha has too, may spend a zero bit on every flat pixel."""
    chunks, at = [], 12
    while at < len(data):
        size = int.from_bytes(data[at + 4 : at + 8], "little")
        if data.startswith(b"VP8 ", at):
            chunks.append(data[at + 8 : at + 8 + size])
        at += 8 + size + size % 2
    return chunks


def _tiff_strips(data: bytes, tags: Any) -> list[bytes]:
    from PIL import TiffImagePlugin as Tiff

    starts = tags.get(Tiff.STRIPOFFSETS) or tags[Tiff.TILEOFFSETS]
    lengths = tags.get(Tiff.STRIPBYTECOUNTS) or tags[Tiff.TILEBYTECOUNTS]
    return [data[start : start + length] for start, length in zip(starts, lengths, strict=False)]
