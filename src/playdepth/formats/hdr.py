"""Pictures of floating-point samples, which Pillow does not open: OpenEXR and float TIFF."""

from pathlib import Path
from typing import Any

import numpy as np

from playdepth.formats.colour import to_srgb_primaries
from playdepth.geometry.arrays import Map
from playdepth.runtime.errors import InputError

_EXR_MAGIC = b"v/1\x01"
_TIFF_MAGICS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_IEEE_FLOAT = 3


def exr_size(path: Path) -> tuple[int, int] | None:
    """Width and height, or None if the file is no EXR."""
    with path.open("rb") as file:
        if file.read(4) != _EXR_MAGIC:
            return None
    import OpenEXR

    low, high = OpenEXR.File(str(path), header_only=True).header()["dataWindow"]
    return int(high[0]) - int(low[0]) + 1, int(high[1]) - int(low[1]) + 1


def read_exr_colour(path: Path) -> tuple[Map, Map | None]:
    """Linear light, (H, W, 3) or grey, and alpha where there is one."""
    import OpenEXR

    file = OpenEXR.File(str(path), separate_channels=True)
    channels = {name: channel.pixels for name, channel in file.channels().items()}
    # A render's layers are prefixes. Blender calls the finished picture "Combined".
    layers = [name[:-1] for name in channels if name == "R" or name.endswith(".R")]
    layer = min(layers, key=lambda name: (name != "", "Combined" not in name), default="")
    alpha = channels.get(f"{layer}A")
    if all(layer + name in channels for name in "RGB"):
        light = np.dstack([channels[layer + name] for name in "RGB"]).astype(np.float32)
        if primaries := file.header().get("chromaticities"):
            light = to_srgb_primaries(light, tuple(primaries))
        return light, alpha
    if "Y" in channels:
        return channels["Y"].astype(np.float32), alpha
    raise InputError(
        f"{path} holds no picture: its channels are {', '.join(channels)}. "
        "Give an EXR with R, G and B, or with Y."
    )


def float_tiff_tags(path: Path) -> dict[int, Any] | None:
    """The first page's tags, or None if the file is no TIFF of floats."""
    import PIL.Image
    from PIL.ExifTags import Base

    with path.open("rb") as file:
        if file.read(4) not in _TIFF_MAGICS:
            return None
        file.seek(0)
        tags = PIL.Image.Exif()
        tags.load_from_fp(file)
        if _IEEE_FLOAT not in np.ravel(tags.get(Base.SampleFormat, 1)):
            return None
        return dict(tags)
