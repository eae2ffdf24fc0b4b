"""An image or a pair, from files or arrays, as a frame."""

from dataclasses import replace
from pathlib import Path

from playdepth.core.frame import Frame
from playdepth.formats.exif import read_fov
from playdepth.formats.images import ImageSource, describe, read_image, read_pair
from playdepth.formats.pairs import Layout, find_layout, split_frame, stored_views
from playdepth.geometry import Camera, Rig
from playdepth.runtime.notes import Note


def read_frame(
    left: ImageSource,
    right: ImageSource | None = None,
    rig: Rig | None = None,
    *,
    fov: float | None = None,
) -> Frame:
    """The camera comes from `fov` (horizontal, in degrees), the rig or EXIF, in that order."""
    if right is None:
        frame = Frame(read_image(left), rig=rig, name=describe(left, ""))
    else:
        paths = describe(left, ""), describe(right, "")
        name = " and ".join(paths) if all(paths) else ""
        frame = Frame(*read_pair(left, right), rig=rig, name=name)
    height, width = frame.left.shape[:2]
    if fov is not None:
        return replace(frame, camera=Camera.from_fov(fov, width, height))
    if rig is not None or right is not None or (fov := read_fov(left)) is None:
        return frame
    text = f"The photo's EXIF gives a field of view of {fov:.0f} degrees."
    camera = Camera.from_fov(fov, width, height)
    return replace(frame, camera=camera, notes=(Note(text, "exif-fov", fov=fov),))


def read_stereo_frame(
    path: Path, rig: Rig | None = None, *, fov: float | None = None, layout: Layout | None = None
) -> Frame:
    """A frame from one file that holds both views. A note coded "split" marks a guessed layout."""
    if layout is None and (views := stored_views(path)):
        return replace(read_frame(*views, rig, fov=fov), name=str(path))
    frame = Framer(2, rig, fov=fov, layout=layout, name=str(path))(path)
    if path.suffix.lower() != ".jps" or frame.right is None:
        return frame
    return replace(frame, left=frame.right, right=frame.left, notes=())


class Framer:
    """Turns one camera's pictures into frames, and keeps what holds for all of them."""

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

    def __call__(
        self, left: ImageSource, right: ImageSource | None = None, *, time: float | None = None
    ) -> Frame:
        """Where two views are wanted and one picture is given, it holds both."""
        notes: tuple[Note, ...] = ()
        if right is None and self.views == 2:
            picture = read_image(left)
            self.layout = self.layout or find_layout(picture, self.name)
            left, right = split_frame(picture, self.layout)
            if self._guessed:
                text = f"The file was taken to hold two views of {left.shape[1]}x{left.shape[0]}."
                notes = (Note(text, "split"),)
        frame = read_frame(left, right, self.rig, fov=self.fov)
        return replace(frame, time=time, name=self.name or frame.name, notes=notes + frame.notes)
