"""Matches each depth file with its picture, by name."""

import re
from collections import defaultdict
from pathlib import Path

from playdepth.formats.listing import IMAGE_SUFFIXES, list_files
from playdepth.runtime.errors import InputError

_NUMBER_SUFFIXES = frozenset({".npy", ".exr", ".pfm", ".raw", ".bin"})
_DEPTH = re.compile(r"depth|z-?_?buffer")
_OTHER_LAYER = re.compile(r"stencil|normal|segment|semantic|instance|flow")
# The words that tell a frame's files apart. What remains of a name is the frame's.
_ROLE = re.compile(
    r"depth|z?[-_]?buffers?|back|planar|perspective|rgb|colou?r|scene|images?|imgs?|camera|sensor"
)


def find_pairs(
    source: Path, suffixes: frozenset[str] = IMAGE_SUFFIXES | _NUMBER_SUFFIXES
) -> list[tuple[Path, Path]]:
    """(picture, depth file) for each frame, such as rgb/7.png with depth/7.png, or 7_depth.exr."""
    pictures: dict[str, list[Path]] = defaultdict(list)
    depths: dict[str, list[Path]] = defaultdict(list)
    for path in list_files(source, suffixes, recursive=True):
        name = path.relative_to(source).with_suffix("").as_posix().lower()
        # A folder called depth_dump says less about a file than the file's own name does.
        labels = [
            part for part in name.split("/") if _ROLE.search(part) or _OTHER_LAYER.search(part)
        ]
        label = labels[-1] if labels else ""
        if not _OTHER_LAYER.search(label):
            is_depth = _DEPTH.search(label) or path.suffix.lower() in _NUMBER_SUFFIXES
            frame = " ".join(re.findall(r"[^\W_]+", _ROLE.sub(" ", name)))
            (depths if is_depth else pictures)[frame].append(path)
    if not depths:
        raise InputError(
            f"Found no depth files in {source}. They are .npy, .exr, .pfm or .raw files, or have "
            "'depth' in their name or their folder's."
        )
    return [_one_pair(pictures[frame], files) for frame, files in depths.items()]


def _one_pair(pictures: list[Path], depths: list[Path]) -> tuple[Path, Path]:
    # A picture of the depth beside a file of its numbers is only a preview.
    depths = [path for path in depths if path.suffix.lower() in _NUMBER_SUFFIXES] or depths
    if not pictures:
        raise InputError(
            f"{depths[0]} has no colour image. Put one of the same name beside it, such as "
            f"{depths[0].stem}.png, or move the file away."
        )
    for files in (pictures, depths):
        if len(files) > 1:
            raise InputError(f"{files[0]} and {files[1]} both fit one frame. Move one away.")
    return pictures[0], depths[0]
