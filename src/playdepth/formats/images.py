"""Images from files, Pillow or NumPy, as upright 8-bit sRGB.

Pillow and OpenCV are imported only when they are needed: an RGB array needs neither.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from playdepth.formats import hdr
from playdepth.formats.jpeg import jpeg_samples
from playdepth.formats.samples import (
    Picture,
    Samples,
    array_samples,
    pillow_samples,
    quietly,
    to_pictures,
)
from playdepth.formats.zeroed import check_for_zeros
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
_ANIMATED_FORMATS = ("GIF", "PNG", "WEBP", "AVIF")


def read_image(source: ImageSource) -> Image:
    """(H, W, 3) sRGB uint8, upright, without alpha. An array that is already so is not copied."""
    return read_pictures(source)[0].image


def read_pair(left: ImageSource, right: ImageSource) -> tuple[Image, Image]:
    first, second = read_pictures(left, right)
    return first.image, second.image


def read_pictures(*sources: ImageSource) -> list[Picture]:
    """One view, or two of one size. Deep samples get one scale, so that brightness agrees."""
    if len(sources) == 1 or isinstance(sources[0], np.ndarray):
        views = [_samples(source) for source in sources]
    else:
        decoded: dict[int, Samples] = {}
        for_each(lambda index: decoded.update({index: _samples(sources[index])}), (0, 1))
        views = [decoded[0], decoded[1]]
    first, second = views[0].values, views[-1].values
    if first.shape[:2] != second.shape[:2]:
        raise InputError(
            f"{describe(sources[0], 'The left image')} is {first.shape[1]}x{first.shape[0]}, but "
            f"{describe(sources[1], 'the right image')} is {second.shape[1]}x{second.shape[0]}. "
            "Give two views of the same size."
        )
    return to_pictures(views)


def is_animated(path: Path) -> bool:
    """Whether a file is a GIF, PNG, WebP or AVIF of several frames."""
    if is_float_file(path):
        return False
    with open_image(path) as picture:
        return picture.format in _ANIMATED_FORMATS and getattr(picture, "is_animated", False)


def read_frames(path: Path) -> Iterator[tuple[Image, float]]:
    """An animation's frames, each with its time in seconds."""
    with open_image(path) as picture:
        time, first = 0.0, int(picture.info.get("default_image", False))  # an APNG's poster
        for index in range(first, getattr(picture, "n_frames", 1)):
            picture.seek(index)
            yield read_image(picture), time
            time += (picture.info.get("duration") or 100) / 1000  # as browsers play a delay of 0


def is_float_file(path: Path) -> bool:
    """Whether a file is an EXR or a float TIFF, which `open_image` does not take."""
    with _reading(path):
        return hdr.float_format(path) is not None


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
    with _reading(path):
        with quietly():
            picture = _identify(path)
        with picture:
            check_size(*picture.size, path)
            yield picture


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    import PIL.Image

    if not path.is_file():
        problem = "is not an image file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. Check the path.")
    try:
        yield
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


def decode_picture(path: Path, picture: PIL.Image.Image) -> Samples:
    """The current picture of a file that `open_image` has open."""
    if picture.format in ("JPEG", "MPO"):
        return jpeg_samples(path, picture)
    check_for_zeros(path, picture)
    if not _is_deep(picture):
        return pillow_samples(picture)
    import cv2

    # OpenCV keeps every bit of deep samples. Pillow's 8 bits will do for alpha.
    profile = picture.info.get("icc_profile")
    values = decode_with_opencv(path, picture, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
    if "A" not in picture.mode:
        return Samples(values, profile=profile)
    with open_image(path) as again:
        return Samples(values, pillow_samples(again).alpha, profile)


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


def _samples(source: ImageSource) -> Samples:
    if isinstance(source, np.ndarray):
        samples = array_samples(source)
        check_size(source.shape[1], source.shape[0], "The image array")
        return samples
    if isinstance(source, str | os.PathLike):
        return _file_samples(Path(source))
    import PIL.Image

    if not isinstance(source, PIL.Image.Image):
        raise InputError(
            f"An image is a path, a Pillow image or a NumPy array, not {type(source).__name__}."
        )
    check_size(*source.size, "The image")
    return pillow_samples(source)


def _file_samples(path: Path) -> Samples:
    with _reading(path):
        if (kind := hdr.float_format(path)) == "EXR":
            check_size(*hdr.exr_size(path), path)
            return hdr.exr_samples(path)
        if kind == "TIFF":
            check_size(*hdr.tiff_size(path), path)
            samples, *others = hdr.float_tiff_pages(path)
            if others and others[0].values.size >= samples.values.size:
                raise _several_pages(path)
            return samples
    with open_image(path) as picture:
        if picture.format in _ANIMATED_FORMATS and getattr(picture, "is_animated", False):
            picture.load()  # damage can look like more frames
            raise InputError(
                f"{path} is an animation, not one picture. Give it as a video, or save one frame."
            )
        if picture.format == "TIFF" and _has_second_page(picture):
            raise _several_pages(path)
        return decode_picture(path, picture)


def _has_second_page(tiff: Any) -> bool:
    """A smaller page is a thumbnail, or a level of a pyramid."""
    if not tiff.is_animated:
        return False
    first = tiff.size
    tiff.seek(1)
    second = tiff.size
    tiff.seek(0)
    return max(second) >= max(first)


def _several_pages(path: Path) -> InputError:
    return InputError(f"{path} has several pages. Save each as a file, and give their folder.")


def _is_deep(picture: Any) -> bool:
    if picture.format == "PPM":
        arguments = picture.tile[0].args
        return picture.mode == "I" or (picture.mode == "RGB" and arguments[-1] in range(256, 65536))
    # Pillow itself reads deep grey TIFF in full.
    formats = ("PNG", "TIFF") if picture.mode in ("RGB", "RGBA") else ("PNG",)
    return picture.format in formats and ";16" in str(picture.tile[0].args)
