"""How the picture moves from frame to frame, and where one shot ends."""

import cv2
import numpy as np

from playdepth.formats.images import shrunk
from playdepth.geometry import Camera
from playdepth.geometry.arrays import Grey, Image, Map
from playdepth.geometry.scaling import robust_fit

_FLOW_SIDE = 320
_SMALLEST_SIDE = 32
_SAME_SHOT_LIKENESS = 0.45
_BLANK_CONTRAST = 1.0


class Motion:
    """Dense optical flow, on a reduced image."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)
        self._flow.setPatchStride(6)
        self._flow.setGradientDescentIterations(8)
        self._previous: Grey | None = None
        self._shape: tuple[int, ...] = ()

    def follow(self, image: Image) -> Map | None:
        """(H, W, 2) pixels from each point to where it was in the last frame; None at a cut."""
        grey = shrunk(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), _FLOW_SIDE)
        if min(grey.shape) < _SMALLEST_SIDE:
            grey = cv2.resize(grey, [max(side, _SMALLEST_SIDE) for side in grey.shape[::-1]])
        previous, same_size = self._previous, image.shape == self._shape
        self._previous, self._shape = grey, image.shape
        if previous is None or not same_size:
            return None
        flow = self._flow.calc(grey, previous, None)
        moved = cv2.remap(
            previous,
            flow,
            None,
            cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        if _likeness(grey, moved) < _SAME_SHOT_LIKENESS:
            return None
        height, width = image.shape[:2]
        flow = cv2.multiply(flow, (width / grey.shape[1], height / grey.shape[0], 0, 0))
        return cv2.resize(flow, (width, height))


def approach(flow: Map, inverse: Map, camera: Camera) -> Map:
    """For each pixel, its depth in the last frame over its depth now, if only the camera moved.

    It fits the small-motion flow equations to `flow`. The scale of `inverse` does not matter.
    """
    height, width = inverse.shape
    across, down = camera.rays(height, width)
    down = down[:, None]
    step = max(1, max(height, width) // 24)
    grid = np.s_[step // 2 :: step, step // 2 :: step]
    solid = inverse[grid] > 0
    if np.count_nonzero(solid) < 12:
        return np.ones_like(inverse)
    x, y, w = (each[grid][solid] for each in np.broadcast_arrays(across, down, inverse))
    unit = np.median(w)
    w, zero = w / unit, np.zeros_like(w)
    design = np.concatenate(
        [
            np.column_stack([w, zero, -x * w, -x * y, 1 + x * x, -y]),
            np.column_stack([zero, w, -y * w, -1 - y * y, x * y, x]),
        ]
    )
    target = (flow[grid][solid] / (camera.fx, camera.fy)).T.ravel()
    _, _, forward, pitch, yaw, _ = robust_fit(design, target, rounds=3).astype(np.float32)
    ratio = forward / unit * inverse
    ratio += 1 + pitch * down
    ratio -= yaw * across
    return ratio.clip(0.5, 2, out=ratio)


def _likeness(first: Grey, second: Grey) -> float:
    """The correlation of fine detail: flow can match two scenes' broad shapes, but not that."""
    a, b = (
        cv2.subtract(each, cv2.blur(each, (7, 7)), dtype=cv2.CV_32F) for each in (first, second)
    )
    floor = _BLANK_CONTRAST**2 * a.size  # so that two blank frames are alike
    energies = [cv2.norm(each, cv2.NORM_L2SQR) + floor for each in (a, b)]
    return (cv2.sumElems(cv2.multiply(a, b))[0] + floor) / float(np.sqrt(np.prod(energies)))
