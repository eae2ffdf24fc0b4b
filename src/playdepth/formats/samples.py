"""From a decoder's own numbers to the 8-bit sRGB picture that models take."""

import struct
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playdepth.formats import colour, levels
from playdepth.geometry.arrays import Image, Mask
from playdepth.runtime.errors import InputError

if TYPE_CHECKING:
    import PIL.Image

_warning_filters = threading.Lock()


class Picture(NamedTuple):
    image: Image
    opaque: Mask | None = None
    """None where no pixel is transparent."""


class Samples(NamedTuple):
    """An upright picture in its source's own numbers."""

    values: NDArray[Any]
    """Grey (H, W), RGB (H, W, 3) or CMYK (H, W, 4)."""
    alpha: NDArray[Any] | None = None
    profile: bytes | None = None
    """ICC."""
    linear: bool = False
    """Whether the values are in proportion to light."""


def to_pictures(views: Sequence[Samples]) -> list[Picture]:
    pictures = []
    for values, alpha, profile, linear in views:
        if values.dtype != np.uint8:
            alike = [other.values for other in views if other.values.dtype == values.dtype]
            if linear or colour.is_linear(profile):
                values, profile = levels.expose(values, alike), None
            else:
                values = levels.quantise(values, alike)
        if values.ndim == 2:
            import cv2

            values, profile = cv2.cvtColor(values, cv2.COLOR_GRAY2RGB), None
        image = np.ascontiguousarray(colour.from_profile(values, profile))
        pictures.append(Picture(image, None if alpha is None else _opaque(alpha)))
    return pictures


def array_samples(array: NDArray[Any]) -> Samples:
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or not 1 <= channels <= 4 or array.dtype.kind not in "buif":
        raise InputError(
            f"The image array has shape {array.shape} and type {array.dtype}. "
            "Give numbers shaped (H, W), (H, W, 3) or (H, W, 4)."
        )
    if array.ndim == 2 or channels == 3:
        return Samples(array)
    values = array[..., :3] if channels == 4 else array[..., 0]
    return Samples(values, array[..., -1] if channels > 1 else None)


def pillow_samples(picture: PIL.Image.Image) -> Samples:
    from PIL import ImageOps
    from PIL.ExifTags import Base

    picture.load()
    profile, coded = picture.info.get("icc_profile"), picture.info.get("nclx_profile", {})
    if exif_tags(picture).get(Base.Orientation, 1) != 1:
        picture = ImageOps.exif_transpose(picture)
    if picture.mode in ("F", "CMYK") or picture.mode.startswith("I"):
        return Samples(np.array(picture), profile=profile)
    alpha = None
    if picture.has_transparency_data:
        picture = picture if picture.mode == "RGBA" else picture.convert("RGBA")
        alpha = np.asarray(picture.getchannel("A"))
    values = np.array(picture if picture.mode in ("RGB", "L") else picture.convert("RGB"))
    if values.ndim == 3 and (primaries := colour.WIDE_PRIMARIES.get(coded.get("color_primaries"))):
        values = colour.from_primaries(values, primaries)
    return Samples(values, alpha, profile)


def exif_tags(picture: PIL.Image.Image) -> dict[int, Any]:
    """Those that can be read: broken EXIF data does not make a broken picture."""
    from PIL.ExifTags import IFD

    tags: dict[int, Any] = {}
    with quietly(), suppress(SyntaxError, ValueError, TypeError, struct.error):
        if exif := picture.getexif():
            tags |= exif
            tags |= exif.get_ifd(IFD.Exif)
    return tags


@contextmanager
def quietly() -> Iterator[None]:
    """Pillow warns below our own limit of size, and about harmless faults in metadata."""
    with _warning_filters, warnings.catch_warnings(action="ignore"):
        yield


def _opaque(alpha: NDArray[Any]) -> Mask | None:
    """Pixels with half the greatest opacity. Screenshots often leave alpha unused, at 0."""
    half = alpha.max() / 2
    return alpha >= half if alpha.min() < half else None
