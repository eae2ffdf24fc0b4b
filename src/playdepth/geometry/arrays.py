"""Names for the arrays that travel through playdepth. The top row always comes first."""

import numpy as np
from numpy.typing import NDArray

type Image = NDArray[np.uint8]
"""(H, W, 3) RGB."""

type Grey = NDArray[np.uint8]
"""(H, W) brightness."""

type Map = NDArray[np.float32]
"""(H, W), or (H, W, C). NaN is unknown; in depth, +inf is sky."""

type Mask = NDArray[np.bool_]
"""(H, W)."""

type Matrix = NDArray[np.float64]
"""A rotation, an intrinsic matrix or a 4x4 rigid transform."""
