"""What the hook says about a frame: its passes, in the order that they were drawn."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

WINDOW, NO_IMAGE = 0, -1
"""Two special image numbers. All others name a texture, a renderbuffer or a Vulkan image."""

_GL_ONE = 1
_GL_LESS, _GL_GREATER, _GL_GEQUAL = 0x0201, 0x0204, 0x0206


class Action(IntEnum):
    DRAW = 0
    CLEAR = 1
    """Of the depth buffer."""
    BLIT = 2


class Uniform(NamedTuple):
    """Floats that a draw could read: a matrix, vectors, or the start of a uniform block."""

    name: str
    data: bytes

    @property
    def values(self) -> NDArray[np.float32]:
        return np.frombuffer(self.data, np.float32)


@dataclass(eq=False)
class Pass:
    """A run of draws with the same state, a clear of the depth buffer, or a blit."""

    viewport: tuple[int, int, int, int]
    action: Action = Action.DRAW
    colour: int = WINDOW
    depth: int = WINDOW
    source_colour: int = NO_IMAGE
    """What a blit copies, or else the first bound texture."""
    source_depth: int = NO_IMAGE
    colour_bits: int = 8
    depth_test: bool = False
    depth_function: int = _GL_LESS
    depth_range: tuple[float, float] = (0.0, 1.0)
    blend: int = 0
    """OpenGL's destination factor, for draws without a depth test."""
    zero_to_one: bool = False
    upper_left: bool = False
    """Whether clip space's +y points at the first row of pixels."""
    top_first: bool = False
    """Whether the API shows that row at the top, as Vulkan does."""
    turns: bool = False
    """Whether a Vulkan blit turns the picture upside down."""
    sample: tuple[float, float] = (0.5, 0.5)
    """Where depth is taken within a pixel, which multisampling moves off the centre."""
    draws: int = 1
    writes: int = 0
    """How many of the draws wrote depth."""
    uniforms: list[Uniform] = field(default_factory=list)
    """Those of a few of the draws."""

    @property
    def size(self) -> tuple[int, int]:
        return self.viewport[2], self.viewport[3]

    @property
    def area(self) -> int:
        return self.viewport[2] * self.viewport[3]

    @property
    def depth_span(self) -> float:
        return abs(self.depth_range[1] - self.depth_range[0])

    @property
    def additive(self) -> bool:
        return self.blend == _GL_ONE

    @property
    def reversed(self) -> bool:
        """Whether nearer surfaces store larger values."""
        return self.depth_function in (_GL_GREATER, _GL_GEQUAL)


@dataclass
class FrameTrace:
    """One frame of the game, as a graphics debugger would list it."""

    passes: list[Pass] = field(default_factory=list)
    depth: tuple[Pass, NDArray[np.float32]] | None = None
    """The pass that was read back, and its (H, W) z-buffer, with rows as the API stores them."""
    colour: tuple[Pass, NDArray[np.uint8]] | None = None
    """Likewise, as (H, W, 4) BGRA."""
    lost: bool = False
    """Whether the hook could not follow the frame, or the device failed in it."""
