"""What every decoder of moving pictures yields."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from playdepth.geometry.arrays import Image


class Clip(NamedTuple):
    rate: Fraction
    """Frames a second."""
    length: int | None = None
    """Frames, where the file says."""
    pixel_aspect: Fraction = Fraction(1)
    """A stored pixel's width over its height."""
    from_zero: bool = True
    """Whether times count from the start of the recording. MPEG streams begin anywhere."""


class Picture(NamedTuple):
    image: Callable[[Fraction], Image]
    """Upright, and stretched in width by a factor. A dropped frame never pays for this."""
    number: int
    time: float
    """Seconds, as the file has them."""
    clip: Clip
