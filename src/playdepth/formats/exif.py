"""A photo's field of view, from the lens data that its camera stored."""

import math
import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from playdepth.formats.images import ImageSource, open_image

if TYPE_CHECKING:
    import PIL.Image

_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)


def read_fov(source: ImageSource) -> float | None:
    """The upright image's horizontal field of view in degrees, where its EXIF data gives it."""
    if isinstance(source, np.ndarray):
        return None
    if isinstance(source, str | os.PathLike):
        with open_image(Path(source)) as picture:
            return _exif_fov(picture)
    return _exif_fov(source)


def _exif_fov(picture: PIL.Image.Image) -> float | None:
    from PIL.ExifTags import IFD, Base

    exif = picture.getexif()
    tags = {**exif, **exif.get_ifd(IFD.Exif)}

    def number(tag: int) -> float:
        try:
            return float(tags.get(tag, 0))
        except TypeError, ValueError:
            return 0.0

    width, height = picture.size
    if tags.get(Base.Orientation) in (5, 6, 7, 8) and picture.format != "TIFF":
        width, height = height, width
    focal = number(Base.FocalLengthIn35mmFilm) / _FULL_FRAME_DIAGONAL_MM * math.hypot(width, height)
    if not focal > 0:
        millimetres = {3: 10.0, 4: 1.0}.get(tags.get(Base.FocalPlaneResolutionUnit, 2), 25.4)
        recorded_side = max(number(Base.ExifImageWidth), number(Base.ExifImageHeight))
        resize = max(width, height) / recorded_side if recorded_side else 0
        focal = number(Base.FocalLength) * number(Base.FocalPlaneXResolution) / millimetres * resize
    return math.degrees(2 * math.atan(width / 2 / focal)) if focal > 0 else None
