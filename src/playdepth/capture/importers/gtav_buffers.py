"""The three ways in which GTAVisionExport saves a frame's colour, z-buffer and stencil.

Its managed plugin writes one TIFF of several pages, or else a file a buffer: see WriteToTiff in
its ImageUtils.cs. Its native plugin writes color.raw, depth.raw and stencil.raw: see main.cpp.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from playdepth.capture.importers.dump import find_pairs, read_values
from playdepth.formats.images import MAX_PIXELS, check_size, open_image, read_image
from playdepth.formats.listing import IMAGE_SUFFIXES, list_files, natural_key
from playdepth.geometry.arrays import Image, Map
from playdepth.runtime.errors import InputError
from playdepth.sources.pairing import match_layers

type Buffers = tuple[Image, Map, np.ndarray | None]

_SCREEN_SHAPES = (0.5, 6)
"""Width over height, from an upright screen to three in a row."""


class Files(NamedTuple):
    """Where one frame's buffers are."""

    colour: Path
    depth: Path
    read: Callable[[], Buffers]
    others: tuple[Path, ...] = ()
    page: int | None = None


def find_buffers(source: Path) -> list[Files]:
    pictures = list_files(source, IMAGE_SUFFIXES, recursive=True)
    frames = match_layers(source, pictures, stereo=False)
    alone = [frame["left"] for frame in frames if frame.keys() == {"left"}]
    found = [*_native(source), *(files for path in alone for files in _paged(path))]
    if not found or any("depth" in frame for frame in frames):
        by_stem = {path.with_suffix(""): path for path in pictures}
        for colour, depth in find_pairs(source, pictures):
            stencil = by_stem.get(colour.with_name(f"{colour.stem}-stencil"))
            others = (stencil,) if stencil else ()
            count = _count_pages(colour)
            for page in range(count) if count > 1 else [None]:
                read = partial(_read_separate, colour, page, depth, stencil)
                found.append(Files(colour, depth, read, others, page))
    return sorted(found, key=lambda files: natural_key(files.depth))


def _read_separate(colour: Path, page: int | None, depth: Path, stencil: Path | None) -> Buffers:
    image = read_image(colour) if page is None else _read_colour(colour, page)
    return image, read_values(depth), _read_page(stencil, 0) if stencil else None


def _paged(path: Path) -> Iterator[Files]:
    """A page for each weather that was asked for, then the z-buffer, then the stencil."""
    colours = _count_pages(path) - 2
    for page in range(colours):
        yield Files(path, path, partial(_read_paged, path, page, colours), page=page)


def _read_paged(path: Path, page: int, colours: int) -> Buffers:
    if (depth := _read_page(path, colours)).dtype != np.float32:
        raise InputError(f"The pages of {path} are not colour, depth and stencil. Move it away.")
    return _read_colour(path, page), depth, _read_page(path, colours + 1)


def _count_pages(path: Path) -> int:
    if path.suffix.lower() not in (".tif", ".tiff"):
        return 1
    with open_image(path) as picture:
        return getattr(picture, "n_frames", 1)


def _read_colour(path: Path, page: int) -> Image:
    """The fourth channel is whatever the game left there, and not transparency."""
    return read_image(np.atleast_3d(_read_page(path, page))[..., :3])


def _read_page(path: Path, page: int) -> np.ndarray:
    with open_image(path) as picture:
        picture.seek(page)
        check_size(*picture.size, path)
        return np.asarray(picture)


def _native(source: Path) -> Iterator[Files]:
    """Each capture overwrites the last, so people number the files or give each three a folder."""
    files = list_files(source, {".raw"}, recursive=True)
    by_name = {(path.parent, path.name.lower()): path for path in files}
    for (folder, name), depth in by_name.items():
        if "depth" in name:
            colour, stencil = (
                by_name.get((folder, name.replace("depth", word))) for word in ("color", "stencil")
            )
            if colour is None:
                raise InputError(f"{depth} has no color.raw. Put it beside it, or move this away.")
            read = partial(_read_native, colour, depth, stencil)
            yield Files(colour, depth, read, (stencil,) if stencil else ())


def _read_native(colour: Path, depth: Path, stencil: Path | None) -> Buffers:
    """RGBA, float32 and bytes, top row first. No file says how wide a row is."""
    rgba, floats = _read_bare(colour), _read_bare(depth)
    pixels, rest = divmod(len(rgba), 4)
    stencil_bytes = _read_bare(stencil) if stencil else None
    if (
        rest
        or len(floats) != len(rgba)
        or (stencil_bytes is not None and len(stencil_bytes) != pixels)
    ):
        raise InputError(
            f"{colour} and the files beside it are not of one size. Capture with MSAA and frame "
            "scaling off. Some builds of the plugin save depth at 1280x720 only: play at that size."
        )
    z_buffer = floats.view("<f4")
    width = _row_length(rgba[1::4], z_buffer, colour)
    image = np.ascontiguousarray(rgba.reshape(-1, width, 4)[..., :3])
    planes = None if stencil_bytes is None else stencil_bytes.reshape(-1, width)
    return image, z_buffer.reshape(-1, width), planes


def _read_bare(path: Path) -> np.ndarray:
    if path.stat().st_size > 4 * MAX_PIXELS:
        raise InputError(f"{path} is too large for a frame. Move it away.")
    data = path.read_bytes()
    # The plugin opens its files as text, so Windows puts a CR before every LF. Some builds do not.
    if data.count(b"\n") == data.count(b"\r\n"):
        data = data.replace(b"\r\n", b"\n")
    return np.frombuffer(data, np.uint8)


def _row_length(green: np.ndarray, z_buffer: Map, path: Path) -> int:
    """The width at which each pixel is most like the one below it."""
    count = len(green)
    narrowest, widest = (int((shape * count) ** 0.5) for shape in _SCREEN_SHAPES)
    widths = [width for width in range(max(narrowest, 1), widest + 1) if count % width == 0]
    places = np.arange(0, count - widest, 1 + 2 * (count // 40_000))
    if not widths or not len(places):
        raise InputError(f"{path} has {count:,} pixels, which fill no screen. Capture it again.")
    unlikeness = np.zeros(len(widths))
    for values in green, z_buffer:
        here = values[places].astype(np.float64)
        steps = np.array([np.nanmean(abs(values[places + width] - here)) for width in widths])
        unlikeness += steps / (steps.max() or 1)
    return widths[int(unlikeness.argmin())]
