"""Lofted shapes: heads, hair, torsos and car bodies. All face +z."""

import numpy as np

from playdepth.world.shapes.bank import seeded, shape
from playdepth.world.shapes.mesh import Mesh, outline, sheet, stack

HAIRSTYLES = 6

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


def _skull(rows: int, sides: int) -> np.ndarray:
    """A head from chin (y = 0) to crown, as rings."""
    height = 0.5 - 0.5 * np.cos(np.linspace(0, np.pi, rows))[:, None]
    levels = [0, 0.03, 0.12, 0.3, 0.55, 0.75, 0.88, 0.97, 1]
    width = np.interp(height, levels, [0.001, 0.17, 0.33, 0.45, 0.5, 0.48, 0.39, 0.2, 0.001])
    front = np.interp(height, levels, [0.3, 0.4, 0.43, 0.45, 0.44, 0.44, 0.35, 0.17, -0.03])
    back = np.interp(height, levels, [0.299, 0.15, -0.1, -0.33, -0.5, -0.5, -0.41, -0.23, -0.031])
    x, z = outline(sides, 1.1)
    return stack(width * x, height, (front + back) / 2 + (front - back) / 2 * z)


@shape
def head(variant: int) -> Mesh:
    rng = seeded("head", variant)
    points = _skull(30, 48)
    x, y = np.abs(points[..., 0]), points[..., 1]
    face = points[..., 2] > 0.1

    def bump(at_x: float, at_y: float, width: float, height: float) -> np.ndarray:
        return face * np.exp(-(((x - at_x) / width) ** 2) - ((y - at_y) / height) ** 2)

    sockets = bump(0.2, 0.54, 0.13, 0.055)
    nose = bump(0, 0.37, rng.uniform(0.08, 0.11), 0.05) + 0.55 * bump(0, 0.46, 0.06, 0.08)
    points[..., 2] += rng.uniform(0.08, 0.11) * nose - 0.04 * sockets
    points[..., 2] += 0.025 * bump(0, 0.23, 0.17, 0.05) + 0.02 * bump(0.27, 0.4, 0.12, 0.09)
    shade = 1 - 0.3 * sockets - 0.5 * bump(0.05, 0.315, 0.06, 0.02)
    return sheet(points, closed=True, shade=shade)


@shape
def hair(style: int) -> Mesh:
    """Fits `head`. Styles 0 to 2 are short, and the rest hang ever lower."""
    rng = seeded("hair", style)
    skull = _skull(22, 36)
    forward = outline(36)[1]
    points = (skull - (0, 0.5, 0)) * (1.09 + 0.03 * (style % 3)) + (0, 0.5, 0)
    strands = rng.standard_normal(36) + 0.5 * rng.standard_normal((22, 36))
    hairline = np.interp(forward, [-1, -0.2, 0.35, 0.7, 1], [0.25, 0.45, 0.58, 0.76, 0.79])
    if style > 2:
        lower = skull[:, 0, 1] < 0.55
        points[lower, :, ::2] = points[lower.sum(), :, ::2]
        points[lower, :, 1] = 0.55 - (0.55 - skull[lower, :, 1]) * (0.55 * style - 0.7)
        hairline = np.where(forward < 0.5, -1, hairline)
    points[..., ::2] *= 1 + 0.018 * strands[..., None]
    keep = skull[1:, :, 1] > hairline
    return sheet(points, closed=True, keep=keep, shade=np.clip(1 + 0.25 * strands, 0.4, 1.8))


@shape
def torso(variant: int) -> Mesh:
    """From hips to neck, with the creases of a shirt."""
    rng = seeded("torso", variant)
    height = np.array([0, 0.1, 0.22, 0.35, 0.5, 0.62, 0.74, 0.84, 0.91, 0.96, 1])[:, None]
    waist = rng.uniform(0.34, 0.46)
    width = np.interp(height, [0, 0.35, 0.74, 0.88, 0.96, 1], [0.45, waist, 0.46, 0.52, 0.3, 0.13])
    depth = np.interp(height, [0, 0.35, 0.66, 0.9, 1], [0.48, waist + 0.06, 0.54, 0.36, 0.2])
    x, z = outline(20, 1.25)
    creases = rng.standard_normal((11, 20))
    points = stack(width * x * (1 + 0.015 * creases), height, depth * z * (1 + 0.035 * creases))
    return sheet(points, closed=True, shade=1 + 0.07 * creases)
