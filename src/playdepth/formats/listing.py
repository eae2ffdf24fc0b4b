"""The files in a folder, in the order that people number them."""

import os
import re
from collections.abc import Collection
from pathlib import Path

IMAGE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".mpo", ".jps", ".heic", ".heif", ".hif", ".avif", ".webp"}
    | {".tif", ".tiff", ".bmp", ".ppm", ".pgm", ".pnm", ".gif", ".jp2", ".tga", ".exr", ".apng"}
)
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".h264", ".wmv"}
    | {".ts", ".m2ts", ".flv", ".ogv", ".3gp", ".mxf", ".hevc", ".h265", ".mjpeg", ".y4m"}
)


def natural_key(path: str | os.PathLike[str]) -> tuple[list[str | int], str]:
    """A sort key that puts frame2 before frame10."""
    text = os.fspath(path)
    pieces = re.split(r"(\d+)", text.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], text


def list_files(
    folder: Path, suffixes: Collection[str] = IMAGE_SUFFIXES, *, recursive: bool = False
) -> list[Path]:
    """Files with one of the lower-case `suffixes`, in any case. Hidden ones are left out."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if recursive and not name.startswith(".")]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found += [path for path in paths if path.suffix.lower() in suffixes]
    return sorted(found, key=natural_key)
