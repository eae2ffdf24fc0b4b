"""Colours as a file describes them, turned into the sRGB that networks and textures expect."""

import io
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Image, Map, Matrix
from playdepth.runtime.threads import for_each, row_bands

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

type Primaries = tuple[float, ...]
"""The CIE x and y of red, green, blue and white."""

_SRGB: Primaries = (0.64, 0.33, 0.30, 0.60, 0.15, 0.06, 0.3127, 0.3290)
WIDE_PRIMARIES: dict[int, Primaries] = {
    9: (0.708, 0.292, 0.170, 0.797, 0.131, 0.046, 0.3127, 0.3290),  # BT.2020
    12: (0.680, 0.320, 0.265, 0.690, 0.150, 0.060, 0.3127, 0.3290),  # Display P3
}
"""By their code in ITU-T H.273, which HEIC files may give in place of a profile."""


def from_profile(samples: NDArray[np.uint8], profile: bytes | None) -> Image:
    """RGB or CMYK samples in sRGB. Those that are so already are not copied."""
    mode = "CMYK" if samples.shape[2] == 4 else "RGB"
    transform = _transform(profile, mode) if profile else None
    if transform is None and mode == "RGB":
        return samples
    import PIL.Image

    height, width = samples.shape[:2]
    image = np.empty((height, width, 3), np.uint8)

    def convert(rows: tuple[int, int]) -> None:
        top, bottom = rows
        band = PIL.Image.frombytes(mode, (width, bottom - top), samples[top:bottom].tobytes())
        image[top:bottom] = np.asarray(transform.apply(band) if transform else band.convert("RGB"))

    for_each(convert, row_bands(height, 64))
    return image


def is_linear(profile: bytes | None) -> bool:
    """Whether a profile says that its samples are in proportion to light."""
    half = np.full((1, 1, 3), 128, np.uint8)
    return bool(profile) and abs(int(from_profile(half, profile)[0, 0, 1]) - 188) <= 2


def from_primaries(image: Image, primaries: Primaries) -> Image:
    """An image that has sRGB's curve but other primaries, in sRGB."""
    import cv2

    levels = np.linspace(0, 1, 256, dtype=np.float32)
    to_light = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    return from_light(to_srgb_primaries(np.asarray(cv2.LUT(image, to_light)), primaries))


def to_srgb_primaries(light: Map, primaries: Primaries) -> Map:
    """Linear RGB in sRGB's primaries. White stays white."""
    import cv2

    matrix = np.linalg.solve(_xyz_from_rgb(_SRGB), _xyz_from_rgb(primaries))
    return np.asarray(cv2.transform(light, matrix / matrix.sum(axis=1, keepdims=True)))


def from_light(light: Map) -> Image:
    """Linear light, with white at 1, through sRGB's curve (IEC 61966-2-1)."""
    steps = np.linspace(0, 1, 2**14)
    curve = np.where(steps <= 0.0031308, 12.92 * steps, 1.055 * steps ** (1 / 2.4) - 0.055)
    step = (light.clip(0, 1) * (len(steps) - 1) + 0.5).astype(np.uint16)
    return np.rint(255 * curve).astype(np.uint8)[step]


def _xyz_from_rgb(primaries: Primaries) -> Matrix:
    x, y = np.reshape(primaries, (4, 2)).T
    colours = np.array([x, y, 1 - x - y])
    return np.asarray(colours[:, :3] * np.linalg.solve(colours[:, :3], colours[:, 3] / y[3]))


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCmsTransform | None:
    """None for a profile that changes nothing, and for a broken one, as viewers have it."""
    if b"sRGB IEC61966-2.1" in profile and b"linear" not in profile.lower():
        return None  # by far the most common, and this spares loading Little CMS
    import PIL.Image
    from PIL import ImageCms

    try:
        source, target = (
            ImageCms.getOpenProfile(io.BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
        )
        # Without its cache of the last pixel, a transform can serve several threads.
        transform = ImageCms.buildTransform(
            source, target, mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except ImageCms.PyCMSError:
        return None
    if mode == "CMYK":
        return transform
    cube = np.mgrid[15:256:48, 15:256:48, 15:256:48].T.reshape(1, -1, 3).astype(np.uint8)
    change = np.asarray(transform.apply(PIL.Image.fromarray(cube)), int) - cube
    return transform if np.abs(change).mean() > 1 else None
