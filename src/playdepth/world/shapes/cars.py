"""Car bodies, lofted through cross-sections. They face +z."""

import numpy as np

from playdepth.world.shapes.bank import shape
from playdepth.world.shapes.mesh import Mesh, sheet, stack

# Stations from tail to nose: z, the height of the waist, the height of the roof, and whether the
# stretch up to the next station is a pillar (0), has side windows (1), or is a screen (2).
# fmt: off
_CARS = {
    "saloon": [(-0.5, 0.5, 0.52, 0), (-0.485, 0.66, 0.69, 0), (-0.35, 0.68, 0.72, 2),
               (-0.2, 0.66, 0.97, 1), (-0.07, 0.65, 1, 0), (-0.05, 0.65, 1, 1),
               (0.08, 0.64, 0.97, 2), (0.25, 0.63, 0.67, 0), (0.42, 0.54, 0.58, 0),
               (0.485, 0.45, 0.48, 0), (0.5, 0.36, 0.38, 0)],
    "hatchback": [(-0.5, 0.45, 0.47, 0), (-0.485, 0.64, 0.67, 2), (-0.39, 0.66, 0.96, 0),
                  (-0.33, 0.65, 0.98, 1), (-0.1, 0.63, 1, 0), (-0.08, 0.63, 1, 1),
                  (0.08, 0.61, 0.96, 2), (0.29, 0.6, 0.64, 0), (0.43, 0.51, 0.55, 0),
                  (0.485, 0.43, 0.46, 0), (0.5, 0.34, 0.36, 0)],
    "estate": [(-0.5, 0.42, 0.44, 0), (-0.49, 0.62, 0.65, 2), (-0.44, 0.64, 0.97, 1),
               (-0.27, 0.63, 1, 0), (-0.25, 0.63, 1, 1), (-0.07, 0.62, 1, 0), (-0.05, 0.62, 1, 1),
               (0.1, 0.62, 0.97, 2), (0.24, 0.62, 0.66, 0), (0.44, 0.57, 0.6, 0),
               (0.49, 0.5, 0.52, 0), (0.5, 0.36, 0.38, 0)],
    "van": [(-0.5, 0.3, 0.32, 0), (-0.497, 0.56, 0.6, 0), (-0.485, 0.56, 0.99, 0),
            (-0.2, 0.56, 1, 0), (0.1, 0.55, 1, 1), (0.25, 0.54, 0.95, 2), (0.38, 0.52, 0.56, 0),
            (0.48, 0.42, 0.45, 0), (0.5, 0.28, 0.3, 0)],
}
# fmt: on


@shape
def car_body(style: str, glass: bool) -> Mesh:
    """Either the painted panels of a car, or the windows between them."""
    stations = np.array(_CARS[style])
    z, waist, top = stations.T[:3]
    cabin = np.minimum((top - waist) / 0.3, 1)
    roof = 0.45 - 0.08 * cabin
    half = [(0, 0.14), (0.47, 0.14), (0.5, 0.24), (0.5, waist - 0.1), (0.475, waist)]
    half += [(roof + 0.012, top - 0.02 - 0.04 * cabin), (roof - 0.03, top - 0.012), (0, top)]
    right = np.stack([stack(x, y, z) for x, y in half], axis=1)
    points = np.concatenate([right, right[:, -2:0:-1] * (-1, 1, 1)], axis=1)
    points[..., 0] *= (1 - 0.16 * np.abs(2 * z) ** 8)[:, None]
    ends = points[[0, -1]] * (0, 0, 1) + (0, 0.3, 0)
    points = np.concatenate([ends[:1], points, ends[1:]])
    windows = np.zeros((len(points) - 1, points.shape[1]), bool)
    windows[1:, [4, 9]] = stations[:, 3:] >= 1
    windows[1:, [6, 7]] = stations[:, 3:] == 2
    return sheet(points, closed=True, keep=windows == glass)
