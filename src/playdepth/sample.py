"""One frame of a dataset."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playdepth.arrays import Image, Map, Mask, Matrix
from playdepth.geometry import Camera, Kind, Rig


@dataclass(frozen=True, eq=False)
class Sample:
    """An image or a rectified pair with its ground truth. Maps line up with `left`."""

    left: Image
    right: Image | None = None
    depth: Map | None = None
    """z, not ray length. NaN is unknown and +inf is sky. Make3D's is coarser than its image."""
    disparity: Map | None = None
    kind: Kind = Kind.METRIC
    camera: Camera | None = None
    rig: Rig | None = None
    name: str = ""
    """Unique within its dataset."""
    scene: str = ""
    """Splits never divide a scene."""
    view: str = ""
    """Shared by relit copies of one view."""
    right_depth: Map | None = None
    occluded: Mask | None = None
    """True where the right camera does not see the left pixel, outside its frame included."""
    pose: Matrix | None = None
    """4x4 world-from-camera."""
    normals: Map | None = None
    """(H, W, 3) unit vectors in camera axes, facing the camera."""
    classes: NDArray[np.uint8] | None = None
    instances: NDArray[np.uint16] | None = None
    benchmark: str = ""
    """The public set that the frame comes from, whose protocol then scores it."""
    meta: dict[str, Any] = field(default_factory=dict)
    """Plain JSON values, such as the time of day and the weather."""
