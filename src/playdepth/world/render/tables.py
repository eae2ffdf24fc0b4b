"""The flat arrays that the kernels read: a scene's geometry, its surfaces and its light."""

from typing import NamedTuple

import numpy as np

BOX = -1
"""The shape number of the unit box, which is intersected directly, with no mesh."""

# Each part is 4 rows of 4 numbers: the columns of its unit-from-world transform, and in the last
# lane of rows 0 to 2, these.
SHAPE, CASTS_SHADOW, MATERIAL = 0, 1, 2

# How a texture lies on a part.
OWN, WORLD, FIT = 0, 1, 2

# The rows of `Light.lamps`, which has a column for each of eight lamps.
POSITION, FACING, COLOUR, EXTENT, ALL_ROUND, SOFTNESS, POWER = 0, 3, 6, 9, 12, 13, 14


class Geometry(NamedTuple):
    nodes: np.ndarray
    """The hierarchy over the parts; leaf n is part n."""
    parts: np.ndarray
    mesh_nodes: np.ndarray
    """Every mesh's hierarchy. A shape's number is that of its root."""
    triangles: np.ndarray
    """(leaves, 9, 8): a corner and two edges, for the eight triangles of a leaf."""


class Surfaces(NamedTuple):
    corners: np.ndarray
    """(triangles, 3, 4): each corner's normal and shade."""
    sizes: np.ndarray
    """(parts, 4): the metres that each unit axis spans."""
    palettes: np.ndarray
    """(materials, 4, 4): the base colour, and each texture channel's difference from it."""
    finishes: np.ndarray
    """Records of the numbers in `Material`."""
    texels: np.ndarray
    """(textures, texels, 4) uint8 mip chains."""


class Light(NamedTuple):
    """Radiance is linear RGB, scaled so that a white surface lit by 1 shows 1."""

    sun_direction: np.ndarray
    sun: np.ndarray
    zenith: np.ndarray
    horizon: np.ndarray
    ambient: np.ndarray
    """What lights a surface that is seen only in a bounce or a reflection."""
    lamps: np.ndarray
    sun_size: float
    cloud_cover: float
    cloud_texture: int
    fog: float
    """Extinction per metre."""
    wetness: float
    lamp_glow: float
    day_glow: float
    contact: float
    """The distance in metres over which neighbouring surfaces darken each other."""


class Eye(NamedTuple):
    """The ray through pixel (x, y) is `corner + x * right + y * down`: its length counts z."""

    position: np.ndarray
    corner: np.ndarray
    right: np.ndarray
    down: np.ndarray
    salt: int
    """Differs between views, so that sampling noise never repeats at the same pixel."""
