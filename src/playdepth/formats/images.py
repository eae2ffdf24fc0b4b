"""Images from files, Pillow or NumPy, as upright 8-bit RGB.

Pillow and OpenCV are imported only when they are needed: an RGB array needs neither.
"""

import math
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Image
from playdepth.runtime.atomic import replacing
from playdepth.runtime.errors import InputError
from playdepth.runtime.threads import for_each

if TYPE_CHECKING:
    import PIL.Image

type ImageSource = str | os.PathLike[str] | NDArray[Any] | PIL.Image.Image
"""A path, a Pillow image, or a grey, RGB or RGBA array of integers or floats."""

MAX_PIXELS = 120_000_000

# Pillow can open more, such as EPS, which runs another program.
_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "GIF", "TIFF", "WEBP", "AVIF", "JPEG2000", "TGA")
_HEIF_SUFFIXES = (".heic", ".heif", ".hif")
_WHITE_LEVELS = (255, 1023, 4095, 16383, 65535)
_warning_filters = threading.Lock()


def read_image(source: ImageSource) -> Image:
    """(H, W, 3) RGB uint8, upright, without alpha. An array that is already so is not copied."""
    return _to_rgb8(_samples(source))[0]


def read_pair(left: ImageSource, right: ImageSource) -> tuple[Image, Image]:
    """Two views of one size. Samples deeper than 8 bits get one scale, so brightness agrees."""
    views = [left, right]

    def decode(index: int) -> None:
        views[index] = _samples(views[index])

    for_each(decode, (0, 1), threads=1 if isinstance(left, np.ndarray) else None)
    first, second = map(np.asarray, views)
    if first.shape[:2] != second.shape[:2]:
        raise InputError(
            f"{describe(left, 'The left image')} is {first.shape[1]}x{first.shape[0]}, but "
            f"{describe(right, 'the right image')} is {second.shape[1]}x{second.shape[0]}. "
            "Give two views of the same size."
        )
    first, second = _to_rgb8(first, second)
    return first, second


def write_image(path: Path, image: NDArray[Any]) -> None:
    """Write grey or RGB samples, of 8 bits or (PNG, TIFF) 16, in the format of the suffix."""
    data = encode_image(image, path.suffix)
    with replacing(path) as draft:
        draft.write_bytes(data)


def encode_image(image: NDArray[Any], suffix: str) -> bytes:
    import cv2

    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(suffix, image)[1].tobytes()


def shrunk(image: NDArray[Any], side: int, *, blend: bool = True) -> NDArray[Any]:
    """The image within `side` pixels each way. Maps take `blend=False`: edges must not mix."""
    height, width = image.shape[:2]
    if max(height, width) <= side:
        return image
    import cv2

    size = [max(1, round(length * side / max(height, width))) for length in (width, height)]
    return cv2.resize(
        image, size, interpolation=cv2.INTER_AREA if blend else cv2.INTER_NEAREST_EXACT
    )


def describe(source: ImageSource, otherwise: str = "the image") -> str:
    """What to call an image in a message: its path, if it has one."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else otherwise


def check_size(width: int, height: int, name: str | Path) -> None:
    if width < 1 or height < 1:
        raise InputError(f"{name} is empty ({width}x{height}). Give an image with pixels.")
    if width * height > MAX_PIXELS:
        raise _too_large(name)


@contextmanager
def open_image(path: Path) -> Iterator[PIL.Image.Image]:
    """Open a file without decoding it. A failure, in the block too, becomes an InputError."""
    import PIL.Image

    if not path.is_file():
        problem = "is not an image file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. Check the path.")
    try:
        # Pillow warns below our own limit, and about harmless faults in metadata.
        with _warning_filters, warnings.catch_warnings(action="ignore"):
            picture = _identify(path)
        with picture:
            check_size(*picture.size, path)
            yield picture
    except InputError, MemoryError:
        raise
    except PermissionError:
        raise InputError(f"{path} may not be read. Check its permissions.") from None
    except PIL.Image.DecompressionBombError:
        raise _too_large(path) from None
    except PIL.UnidentifiedImageError:
        raise InputError(
            f"{path} is not an image, or its header is damaged. Save it as PNG, JPEG or TIFF."
        ) from None
    except Exception as error:  # a damaged file makes Pillow raise errors of many kinds
        raise InputError(f"{path} is truncated or damaged. Copy or export it again.") from error


def decode_with_opencv(path: Path, picture: PIL.Image.Image, flags: int) -> NDArray[Any]:
    """Decode a file that `open_image` has open."""
    import cv2

    # OpenCV's decoders print their complaints, so Pillow is the one to find any damage.
    if picture.format == "PNG":
        picture.verify()
    elif picture.format == "TIFF":
        picture.load()
    elif picture.format == "PPM":
        row_bytes = 2 * picture.width * len(picture.getbands())
        if path.stat().st_size < picture.height * row_bytes:
            raise EOFError
    samples = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    if samples is None:
        raise EOFError
    return samples


def _too_large(name: str | Path) -> InputError:
    limit = MAX_PIXELS // 1_000_000
    return InputError(f"{name} is too large: the limit is {limit} megapixels. Resize or crop it.")


def _identify(path: Path) -> PIL.Image.Image:
    import PIL.Image

    if path.suffix.lower() not in _HEIF_SUFFIXES:
        try:
            return PIL.Image.open(path, formats=_FORMATS)
        except PIL.UnidentifiedImageError:
            pass  # phones also name HEIC files .jpg
    import pi_heif

    pi_heif.register_heif_opener()
    return PIL.Image.open(path, formats=("HEIF", *_FORMATS))


def _samples(source: ImageSource) -> NDArray[Any]:
    """Upright (H, W) or (H, W, 3) samples, of the source's own type."""
    if isinstance(source, np.ndarray):
        return _array_samples(source)
    if isinstance(source, str | os.PathLike):
        return _file_samples(Path(source))
    import PIL.Image

    if not isinstance(source, PIL.Image.Image):
        raise InputError(
            f"An image is a path, a Pillow image or a NumPy array, not {type(source).__name__}."
        )
    check_size(*source.size, "The image")
    return _pillow_samples(source)


def _array_samples(array: NDArray[Any]) -> NDArray[Any]:
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or not 1 <= channels <= 4 or array.dtype.kind not in "buif":
        raise InputError(
            f"The image array has shape {array.shape} and type {array.dtype}. "
            "Give numbers shaped (H, W), (H, W, 3) or (H, W, 4)."
        )
    check_size(array.shape[1], array.shape[0], "The image array")
    if array.ndim == 2 or channels == 3:
        return array
    return array[..., :3] if channels == 4 else array[..., 0]


def _file_samples(path: Path) -> NDArray[Any]:
    with open_image(path) as picture:
        # OpenCV keeps every bit of deep samples, and decodes a plain JPEG in half the time.
        if not _is_deep(picture) and (picture.format, picture.mode) != ("JPEG", "RGB"):
            return _pillow_samples(picture)
        import cv2

        return decode_with_opencv(path, picture, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)


def _is_deep(picture: Any) -> bool:
    if picture.format == "PPM":
        arguments = picture.tile[0].args
        return picture.mode == "I" or (picture.mode == "RGB" and arguments[-1] in range(256, 65536))
    # Pillow itself reads deep grey TIFF in full.
    formats = ("PNG", "TIFF") if picture.mode in ("RGB", "RGBA") else ("PNG",)
    return picture.format in formats and ";16" in str(picture.tile[0].args)


def _pillow_samples(picture: PIL.Image.Image) -> NDArray[Any]:
    from PIL import ExifTags, ImageOps

    picture.load()
    if picture.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        picture = ImageOps.exif_transpose(picture)
    if picture.mode == "P":
        picture = picture.convert("RGBA")  # straight to RGB warns of a transparent palette
    if picture.mode not in ("RGB", "L", "F") and not picture.mode.startswith("I"):
        picture = picture.convert("RGB")
    return np.array(picture)


def _to_rgb8(*views: NDArray[Any]) -> list[Image]:
    images = []
    for view in views:
        if view.dtype != np.uint8:
            white = _white_level([other for other in views if other.dtype == view.dtype])
            scaled = np.multiply(view, 255 / white, dtype=np.float32)
            view = np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)
        if view.ndim == 2:
            import cv2

            view = cv2.cvtColor(view, cv2.COLOR_GRAY2RGB)
        images.append(np.ascontiguousarray(view))
    return images


def _white_level(views: list[NDArray[Any]]) -> float:
    """The value of white. Cameras put 10, 12 or 14 bits into 16, and say so nowhere."""
    low = float(np.min([view.min() for view in views]))
    peak = float(np.max([view.max() for view in views]))
    if not math.isfinite(low + peak) or low < -0.25 * max(peak, 1):
        raise InputError(
            f"The image's values run from {low:g} to {peak:g}. Scale them to 0..1 or 0..255."
        )
    if views[0].dtype.kind in "bf":
        # Resampling overshoots a little, so floats may pass their white.
        if peak <= 1.25:
            return 1
        return 255 if 32 <= peak <= 320 else peak
    return next((white for white in _WHITE_LEVELS if peak <= white), peak)
