"""What a matcher returns."""

from typing import NamedTuple

from playdepth.geometry.arrays import Map, Mask


class Match(NamedTuple):
    """Dense (H, W) maps for the left view of a rectified pair."""

    disparity: Map
    """Pixels, finite everywhere."""
    confidence: Map
    """In [0, 1]."""
    measured: Mask
    """False where the disparity was filled in."""
    occluded: Mask
    """True where the right camera does not see the pixel."""
