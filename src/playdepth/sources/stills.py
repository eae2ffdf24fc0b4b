"""An image or a pair, from files or arrays, as a frame."""

from dataclasses import replace

from playdepth.core.frame import Frame
from playdepth.formats.exif import read_fov
from playdepth.formats.images import ImageSource, describe, read_image, read_pair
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
