"""Pictures, from files or arrays, as frames."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from playdepth.core.frame import Frame
from playdepth.formats.exif import LensData, read_lens_data
from playdepth.formats.images import ImageSource, describe, read_pictures
from playdepth.formats.mosaic import is_mosaic, mosaic_to_grey
from playdepth.formats.multiview import read_stored_pair
from playdepth.formats.pairs import Layout, find_layout, pair_window, split_frame
from playdepth.formats.panorama import is_equirectangular
from playdepth.formats.samples import Picture
from playdepth.formats.surround import SceneFinder
from playdepth.geometry import Camera, Rig
from playdepth.geometry.arrays import Mask
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note

_BAYER = Note("The picture is a raw Bayer mosaic, and was read as grey.", "bayer")
_NOT_SCENE = Note("Bars, a dark surround or transparent pixels were left out.", "not-scene")
_CROPPED = Note("The photo was cropped, so its EXIF no longer gives its field of view.", "cropped")


def read_frame(
    left: ImageSource,
    right: ImageSource | None = None,
    rig: Rig | None = None,
    *,
    fov: float | None = None,
) -> Frame:
    """The camera comes from `fov` (horizontal, in degrees), the rig or EXIF, in that order."""
    return Framer(1 if right is None else 2, rig, fov=fov)(left, right)


def read_stereo_frame(
    path: Path, rig: Rig | None = None, *, fov: float | None = None, layout: Layout | None = None
) -> Frame:
    """A frame from one file that holds both views. A note coded "split" marks a guessed layout."""
    if layout is None and (pair := read_stored_pair(path)):
        if rig is None and pair.rig is not None:
            text = (
                f"The file's own calibration was used: a focal length of {pair.rig.left.fx:.0f} "
                f"pixels, and a baseline of {pair.rig.baseline:.4g} m."
            )
            rig = pair.rig.noting(Note(text, "own-calibration"))
        frame = Framer(2, rig, fov=fov).frame_of([pair.left, pair.right], str(path))
        return replace(frame, camera=frame.camera or (None if rig else pair.camera))
    if path.suffix.lower() != ".jps":
        return Framer(2, rig, fov=fov, layout=layout, name=str(path))(path)
    framer = Framer(2, rig, fov=fov, layout=layout, name=str(path))
    right, left = framer.split(*read_pictures(path))  # JPS is for crossed eyes
    return framer.frame_of([left, right], str(path))


class Framer:
    """Turns one camera's pictures into frames, and keeps their layout and bars for the next."""

    def __init__(
        self,
        views: int,
        rig: Rig | None = None,
        *,
        fov: float | None = None,
        layout: Layout | None = None,
        name: str = "",
    ) -> None:
        self.views, self.rig, self.fov, self.layout, self.name = views, rig, fov, layout, name
        self._guessed = layout is None
        self._window: tuple[slice, slice] | None = None
        self._scenes = SceneFinder(), SceneFinder()

    def __call__(
        self, left: ImageSource, right: ImageSource | None = None, *, time: float | None = None
    ) -> Frame:
        """Where two views are wanted and one picture is given, it holds both."""
        if right is not None:
            paths = describe(left, ""), describe(right, "")
            name = " and ".join(paths) if all(paths) else self.name
            return self.frame_of(read_pictures(left, right), name, time)
        (picture,), name = read_pictures(left), describe(left, self.name)
        lens = LensData()
        if self.views == 2 or (self.rig is None and self.fov is None):
            lens = read_lens_data(left)
            _refuse_a_panorama(picture, lens, name)
        if self.views == 1:
            return _with_lens(self.frame_of([picture], name, time), lens)
        frame = self.frame_of(self.split(picture), name, time)
        return replace(frame, notes=(self._guess(frame), *frame.notes)) if self._guessed else frame

    def split(self, picture: Picture) -> list[Picture]:
        """The two views in a picture. The first that is not blank settles the layout."""
        image, opaque = picture
        camera = self.rig.left if self.rig else None
        self.layout = self.layout or find_layout(image, self.name, camera)
        layout = self.layout or Layout.SIDE_BY_SIDE
        if self._window is None and self.layout is not None:
            self._window = pair_window(image, layout)
        window = self._window or np.s_[:, :]
        views = split_frame(image[window], layout)
        if opaque is None:
            return [Picture(view) for view in views]
        masks = split_frame(np.dstack([opaque[window].view(np.uint8)] * 3), layout)
        return [Picture(view, mask[..., 0] > 0) for view, mask in zip(views, masks, strict=True)]

    def frame_of(self, pictures: Sequence[Picture], name: str, time: float | None = None) -> Frame:
        """A frame from one view or two, without what is not scene."""
        images = [picture.image for picture in pictures]
        notes: tuple[Note, ...] = ()
        if all(map(is_mosaic, images)):
            images, notes = [mosaic_to_grey(image) for image in images], (_BAYER,)
        masks: list[Mask | None] = [None, None]
        for side, (image, (_, opaque)) in enumerate(zip(images, pictures, strict=True)):
            masks[side] = self._scenes[side](image) if opaque is None else opaque
        if masks[0] is not None or masks[1] is not None:
            notes += (_NOT_SCENE,)
        height, width = images[0].shape[:2]
        return Frame(
            *images,
            camera=None if self.fov is None else Camera.from_fov(self.fov, width, height),
            rig=self.rig,
            time=time,
            left_mask=masks[0],
            right_mask=masks[1],
            name=name,
            notes=notes,
        )

    def _guess(self, frame: Frame) -> Note:
        height, width = frame.left.shape[:2]
        text = f"The file was taken to hold two views of {width}x{height}"
        if self.layout == Layout.ANAGLYPH:
            text += ", as a red and cyan anaglyph"
        elif self.layout is not None and self.layout.squeezed:
            text += f", each squeezed to half its {'height' if self.layout.stacked else 'width'}"
        return Note(f"{text}.", "split", layout=str(self.layout or Layout.SIDE_BY_SIDE))


def _refuse_a_panorama(picture: Picture, lens: LensData, name: str) -> None:
    if lens.panorama or is_equirectangular(picture.image):
        raise InputError(
            f"{name or 'The picture'} is a panorama ({lens.panorama or 'equirectangular'}), and "
            "panoramas are not supported. Export a flat view of it, and give its field of view: "
            "ffmpeg -i PANORAMA -vf v360=e:flat:h_fov=90:v_fov=60:w=1248:h=720 VIEW, then --fov 90."
        )


def _with_lens(frame: Frame, lens: LensData) -> Frame:
    if lens.cropped:
        return replace(frame, notes=(*frame.notes, _CROPPED))
    if lens.fov is None:
        return frame
    height, width = frame.left.shape[:2]
    text = f"The photo's EXIF gives a field of view of {lens.fov:.0f} degrees."
    notes = (*frame.notes, Note(text, "exif-fov", fov=lens.fov))
    return replace(frame, camera=Camera.from_fov(lens.fov, width, height), notes=notes)
