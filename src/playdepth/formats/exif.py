"""What a photo's EXIF and XMP data say of its lens."""

import math
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from playdepth.formats.images import ImageSource, is_float_file, open_image
from playdepth.formats.samples import exif_tags

if TYPE_CHECKING:
    import PIL.Image

_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_PANORAMAS = ("equirectangular", "cylindrical")


class LensData(NamedTuple):
    fov: float | None = None
    """The upright image's horizontal field of view in degrees."""
    cropped: bool = False
    """The lens is known, but not how much of its view is left, so there is no `fov`."""
    panorama: str | None = None
    """The name of its projection."""


def read_lens_data(source: ImageSource) -> LensData:
    if isinstance(source, np.ndarray):
        return LensData()
    if not isinstance(source, str | os.PathLike):
        return _lens_data(source)
    if is_float_file(Path(source)):
        return LensData()
    with open_image(Path(source)) as picture:
        return _lens_data(picture)


def _lens_data(picture: PIL.Image.Image) -> LensData:
    from PIL.ExifTags import Base

    # Pillow would decode a whole PNG to see if EXIF data follows the pixels.
    tags = exif_tags(picture) if picture.format != "PNG" or _may_have_exif(picture) else {}
    xmp = picture.info.get("xmp") or b""
    xmp = xmp if isinstance(xmp, str) else xmp.decode(errors="replace")
    if panorama := _panorama(xmp, picture.size):
        return LensData(panorama=panorama)

    width, height = picture.size
    if tags.get(Base.Orientation) in (5, 6, 7, 8) and picture.format != "TIFF":
        width, height = height, width
    recorded = _number(tags, Base.ExifImageWidth), _number(tags, Base.ExifImageHeight)
    whole = _whole_size(sorted(picture.size), sorted(recorded))
    focal = _focal_length(tags, whole or picture.size, max(recorded))
    if not 0 < focal < math.inf:
        return LensData()
    if whole is None or _xmp_value(xmp, "crs:HasCrop").lower() == "true":
        return LensData(cropped=True)
    return LensData(math.degrees(2 * math.atan(width / 2 / focal)))


def _may_have_exif(picture: PIL.Image.Image) -> bool:
    name = getattr(picture, "filename", "")
    return not name or re.search(b"eXIf|Raw profile type exif", Path(name).read_bytes()) is not None


def _whole_size(size: list[int], recorded: list[float]) -> tuple[float, float] | None:
    """The camera's whole picture in this one's pixels, if that can be told. Short sides first."""
    short, long = size
    if not recorded[0] > 0 or abs(long * recorded[0] / recorded[1] - short) <= 1 + short / 100:
        return short, long  # the same shape, so at most resized
    if {short, long} & set(recorded):
        return recorded[0], recorded[1]  # trimmed along one side
    return None


def _focal_length(tags: dict[int, Any], whole: tuple[float, float], recorded_side: float) -> float:
    """In pixels, from the 35 mm equivalent or else from the sensor's pitch. 0 is unknown."""
    from PIL.ExifTags import Base

    millimetres, equivalent = (
        _number(tags, Base.FocalLength),
        _number(tags, Base.FocalLengthIn35mmFilm),
    )
    zoom = max(1.0, _number(tags, Base.DigitalZoomRatio))  # 0 means that none was used
    if equivalent > 0:
        # EXIF leaves open whether the equivalent counts digital zoom. Apple's does, and so does
        # that of any phone for which dividing by the zoom gives a main camera's 22 to 30 mm.
        is_phone = 0 < millimetres < 10
        counted = tags.get(Base.Make) == "Apple" or (is_phone and 22 <= equivalent / zoom <= 30)
        return equivalent * (1 if counted else zoom) / _FULL_FRAME_DIAGONAL_MM * math.hypot(*whole)
    # This resolution is defined in the recorded picture's pixels, so it counts any zoom.
    unit = {3: 10.0, 4: 1.0, 5: 0.001}.get(tags.get(Base.FocalPlaneResolutionUnit, 2), 25.4)
    resize = max(whole) / recorded_side if recorded_side else 0
    return millimetres * _number(tags, Base.FocalPlaneXResolution) / unit * resize


def _panorama(xmp: str, size: tuple[int, int]) -> str | None:
    """By Google's Photo Sphere data, which no longer holds once the picture has another shape."""
    projection = _xmp_value(xmp, "GPano:ProjectionType")
    if projection not in _PANORAMAS:
        return None
    stated = [
        _xmp_value(xmp, f"GPano:CroppedAreaImage{side}Pixels") for side in ("Width", "Height")
    ]
    if all(side.isdecimal() for side in stated):
        width, height = map(int, stated)
        if not math.isclose(width * size[1], height * size[0], rel_tol=0.02):
            return None
    return projection


def _xmp_value(xmp: str, name: str) -> str:
    """XMP writes a simple property as an attribute or as an element."""
    found = re.search(rf"""{name}\s*(?:=\s*["']|>)\s*([^"'<\s]*)""", xmp)
    return found[1] if found else ""


def _number(tags: dict[int, Any], tag: int) -> float:
    try:
        return float(tags.get(tag, 0))
    except TypeError, ValueError:
        return 0.0
