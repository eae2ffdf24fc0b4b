"""The image files that a calibration is made from."""

from pathlib import Path
from typing import NamedTuple

from playdepth.formats.images import read_pair
from playdepth.formats.listing import list_files
from playdepth.formats.multiview import holds_two_views
from playdepth.formats.pairs import Layout
from playdepth.geometry.arrays import Image
from playdepth.runtime.errors import InputError
from playdepth.sources.pairing import match_folders, match_sides
from playdepth.sources.stills import read_stereo_frame


class Shot(NamedTuple):
    """Two files, or one that holds both views."""

    left: Path
    right: Path | None = None
    layout: Layout | None = None

    @property
    def name(self) -> str:
        return str(self.left)

    def read(self) -> tuple[Image, Image]:
        if self.right is None:
            frame = read_stereo_frame(self.left, layout=self.layout)
            assert frame.right is not None
            return frame.left, frame.right
        return read_pair(self.left, self.right)


def list_shots(left: Path, right: Path | None = None, layout: Layout | None = None) -> list[Shot]:
    """The shots in two folders, or in one: files that name their side, else two-view frames."""
    for folder in left, right or left:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder. Give the folder that holds the shots.")
    if right is not None:
        if pairs := match_folders(left, right).pairs:
            return [Shot(*pair) for pair in pairs]
        raise InputError(
            f"No image in {left} has a partner in {right}. Give the views of a shot the same name."
        )
    if not (files := list_files(left, recursive=True)):
        raise InputError(f"{left} holds no images. Give the folder that holds the shots.")
    if layout is None and (pairs := match_sides(left, files).pairs):
        return [Shot(*pair) for pair in pairs]
    # A board looks alike in any two halves, so the layout is not guessed from the picture.
    side_by_side = layout or Layout.SIDE_BY_SIDE
    return [Shot(f, None, layout if holds_two_views(f) else side_by_side) for f in files]
