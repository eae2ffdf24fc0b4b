"""Names for the arrays that travel through playdepth. The top row always comes first."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Image: TypeAlias = NDArray[np.uint8]
"""(H, W, 3) RGB."""

Grey: TypeAlias = NDArray[np.uint8]
"""(H, W) brightness."""

Map: TypeAlias = NDArray[np.float32]
"""(H, W), or (H, W, C). NaN is unknown; in depth, +inf is sky."""

Mask: TypeAlias = NDArray[np.bool_]
"""(H, W)."""

Matrix: TypeAlias = NDArray[np.float64]
"""A rotation, an intrinsic matrix or a 4x4 rigid transform."""
