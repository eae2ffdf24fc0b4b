"""Pictures of floating-point samples, which Pillow does not open: OpenEXR and float TIFF."""

import math
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from playdepth.formats.colour import to_srgb_primaries
from playdepth.formats.samples import Samples, array_samples, quietly
from playdepth.runtime.errors import InputError

_EXR_MAGIC = b"v/1\x01"
_TIFF_MAGICS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_IEEE_FLOAT = 3


def float_format(path: Path) -> Literal["EXR", "TIFF"] | None:
    """None for any other file, a TIFF of integers included."""
    with path.open("rb", buffering=0) as file:
        magic = file.read(4)
    if magic not in _TIFF_MAGICS:
        return "EXR" if magic == _EXR_MAGIC else None
    return "TIFF" if _IEEE_FLOAT in np.ravel(_tiff_tags(path).get("SampleFormat", 1)) else None


def exr_size(path: Path) -> tuple[int, int]:
    """The width and height of its largest window."""
    import OpenEXR

    parts = OpenEXR.File(str(path), header_only=True).parts
    windows = [part.header[name] for part in parts for name in ("dataWindow", "displayWindow")]
    return max(map(_window_size, windows), key=math.prod)


def exr_samples(path: Path) -> Samples:
    import OpenEXR

    parts = OpenEXR.File(str(path), separate_channels=True).parts
    headers = {name: part.header for part in parts for name in part.channels}
    channels = {name: each.pixels for part in parts for name, each in part.channels.items()}
    # A render's layers are prefixes. Blender calls the finished picture "Combined".
    layers = [name[:-1] for name in channels if name == "R" or name.endswith(".R")]
    layer = min(layers, key=lambda name: (name != "", "Combined" not in name), default="")
    names = [layer + name for name in ("RGB" if layers else "YYY")]
    if not channels:
        raise EOFError  # OpenEXR leaves out the parts that it cannot decode
    if not set(names) <= set(channels):
        raise InputError(
            f"{path} holds no picture: its channels are {', '.join(channels)}. "
            "Give an EXR with R, G and B, or with Y."
        )
    header = headers[names[0]]
    light = np.stack([channels[name] for name in names], axis=-1, dtype=np.float32)
    if layers and (primaries := header.get("chromaticities")):
        light = to_srgb_primaries(light, tuple(primaries))
    alpha = channels.get(f"{layer}A", np.ones(light.shape[:2], np.uint8))
    return Samples(_displayed(light, header), _displayed(alpha, header), linear=True)


def _displayed(values: NDArray[Any], header: dict[str, Any]) -> NDArray[Any]:
    """An EXR stores only its data window, which may be more or less than the picture."""
    left, top = header["dataWindow"][0].astype(int) - header["displayWindow"][0]
    width, height = _window_size(header["displayWindow"])
    inside = values[max(0, -top) : max(0, height - top), max(0, -left) : max(0, width - left)]
    picture = np.zeros((height, width, *values.shape[2:]), values.dtype)
    picture[max(0, top) :, max(0, left) :][: inside.shape[0], : inside.shape[1]] = inside
    return picture


def _window_size(window: Any) -> tuple[int, int]:
    low, high = window
    return int(high[0]) - int(low[0]) + 1, int(high[1]) - int(low[1]) + 1


def tiff_size(path: Path) -> tuple[int, int]:
    tags = _tiff_tags(path)
    return tags["ImageWidth"], tags["ImageLength"]


def float_tiff_pages(path: Path) -> list[Samples]:
    """The first page, and the second if there is one."""
    import cv2

    _, pages = cv2.imdecodemulti(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED, range=(0, 2))
    return [_page_samples(page, _tiff_tags(path).get("ICCProfile")) for page in pages]


def _tiff_tags(path: Path) -> dict[str, Any]:
    """The first page's, by name."""
    import PIL.Image
    from PIL.TiffTags import lookup

    with quietly(), path.open("rb") as file:
        tags = PIL.Image.Exif()
        tags.load_from_fp(file)
        return {lookup(tag).name: value for tag, value in tags.items()}


def _page_samples(page: NDArray[Any], profile: bytes | None) -> Samples:
    values, alpha, *_ = array_samples(np.nan_to_num(page, posinf=0, neginf=0))
    if values.ndim == 2:
        return Samples(values, alpha)
    # TIFF names no curve. Colours that are mostly below white, but go far past it, are light.
    linear = values.max() > 1.25 and np.median(values[::4, ::4]) < 2
    return Samples(values[..., ::-1], alpha, profile, bool(linear))
