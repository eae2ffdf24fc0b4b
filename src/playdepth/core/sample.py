"""A frame with its ground truth."""

from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playdepth.core.frame import Frame
from playdepth.geometry import Kind
from playdepth.geometry.arrays import Map, Mask


@dataclass(frozen=True, eq=False)
class Sample(Frame):
    """An image or a rectified pair with its ground truth. Maps line up with `left`."""

    depth: Map | None = None
    """z, not ray length. NaN is unknown and +inf is sky. Make3D's is coarser than its image."""
    disparity: Map | None = None
    kind: Kind = Kind.METRIC
    _: KW_ONLY
    scene: str = ""
    """Splits never divide a scene."""
    view: str = ""
    """Shared by relit copies of one view."""
    right_depth: Map | None = None
    occluded: Mask | None = None
    """True where the right camera does not see the left pixel, outside its frame included."""
    normals: Map | None = None
    """(H, W, 3) unit vectors in camera axes, facing the camera."""
    classes: NDArray[np.uint8] | None = None
    instances: NDArray[np.uint16] | None = None
    """In a sequence, a thing keeps its number."""
    flow: Map | None = None
    """(H, W, 2): x and y in pixels to the scene's next frame. NaN is unknown."""
    flow_occluded: Mask | None = None
    """True where the next frame does not show the pixel's point, outside its borders included."""
    backward_flow: Map | None = None
    """The same two, to the frame before."""
    backward_flow_occluded: Mask | None = None
    benchmark: str = ""
    """The public set that the frame comes from, whose protocol then scores it."""
    meta: dict[str, Any] = field(default_factory=dict)
    """Plain JSON values, such as the time of day and the weather."""

    @property
    def frame(self) -> Frame:
        """Without the truth, as a model may see it."""
        return Frame(**{each.name: getattr(self, each.name) for each in fields(Frame)})
