"""Images as the kernels take them: grey, and padded so that no loop needs a border case."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Grey, Image
from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.lanes import LANES

type Bytes = NDArray[np.uint8]
type Words = NDArray[np.uint16]

MARGIN = LANES
"""Columns before a padded image. Twice as many follow it, for a row's last vector to run into."""
RADIUS = 3
"""Rows above and below a padded image, and so the furthest that a descriptor may reach."""


def to_grey(image: Image) -> Grey:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def padded(grey: Grey) -> Grey:
    return cv2.copyMakeBorder(grey, RADIUS, RADIUS, MARGIN, 2 * MARGIN, cv2.BORDER_REPLICATE)


def read_only(image: Image) -> Image:
    """Numba would compile again for each mix of writable and read-only images."""
    view = image.view()
    view.flags.writeable = False
    return view


@kernel(forceinline=True)
def unpadded_width(rows: Any) -> int:
    return rows.shape[1] - 3 * MARGIN


@kernel(forceinline=True)
def flat_index(rows: Any, y: int, x: int) -> int:
    """Of a pixel in a map with padded columns. Rows past the ends are taken from the ends."""
    return min(max(y, 0), len(rows) - 1) * rows.shape[1] + MARGIN + x


@kernel(forceinline=True)
def repeat_ends(row: Any, width: int) -> None:
    """Repeat a row's end values into its margins."""
    row[:MARGIN] = row[MARGIN]
    row[MARGIN + width :] = row[MARGIN + width - 1]
