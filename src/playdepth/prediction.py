"""What a model returns."""

from dataclasses import dataclass

from playdepth.arrays import Image, Map, Mask
from playdepth.geometry import Camera, Kind, Rig
from playdepth.notes import Note


@dataclass(frozen=True, eq=False)
class Prediction:
    """Depth for one view. Every map is (H, W) and lines up with `image`."""

    image: Image
    """The true left view, rectified if it had to be."""
    depth: Map
    """Larger is farther. NaN is unknown and +inf is sky."""
    kind: Kind
    confidence: Map
    """In [0, 1]."""
    measured: Mask
    """False where a value was filled in."""
    disparity: Map | None = None
    """Pixels; stereo only. NaN only where rectification left no image."""
    occluded: Mask | None = None
    """Seen by the left camera only; stereo only."""
    camera: Camera | None = None
    rig: Rig | None = None
    """The rectified rig that relates `disparity` to `depth`."""
    notes: tuple[Note, ...] = ()
