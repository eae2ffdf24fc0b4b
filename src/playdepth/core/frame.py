"""What a camera saw at one moment."""

from dataclasses import KW_ONLY, dataclass

from playdepth.geometry import Camera, Rig
from playdepth.geometry.arrays import Image, Mask, Matrix
from playdepth.runtime.notes import Note


@dataclass(frozen=True, eq=False)
class Frame:
    """One view or a pair, and what is known about it. Sources yield these; models take them."""

    left: Image
    right: Image | None = None
    _: KW_ONLY
    camera: Camera | None = None
    """The left view's."""
    rig: Rig | None = None
    time: float | None = None
    """Seconds, on the source's own clock."""
    number: int = 0
    """Its place in its source, from 0. A gap shows where frames were dropped."""
    pose: Matrix | None = None
    """4x4 world-from-camera, for the left view."""
    left_mask: Mask | None = None
    """The pixels that hold a scene, unlike bars or a cut-out's surround. None is all of them."""
    right_mask: Mask | None = None
    name: str = ""
    """What messages call it. In a dataset it is unique."""
    notes: tuple[Note, ...] = ()
    """What reading it took for granted. Its prediction repeats these."""
