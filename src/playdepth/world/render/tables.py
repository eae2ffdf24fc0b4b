"""The flat arrays that the kernels read: a scene's geometry, its surfaces and its light."""

from typing import NamedTuple

import numpy as np

BOX = -1
"""The shape number of the unit box, which is intersected directly, with no mesh."""

# Each part is 4 rows of 4 numbers: the columns of its unit-from-world transform, and in the last
# lane of each row, these.
SHAPE, CASTS_SHADOW, MATERIAL, COATING = 0, 1, 2, 3

# A part's coating: one material, a row of `Geometry.coats` for each triangle, or those with holes.
PLAIN, COATED, CUT_OUT = 0, 1, 2

SLOT = 6
"""A coat is (u, v) at a triangle's first corner, their changes along its two edges, and in this
column, how far past the part's material the triangle's own lies."""

GRIME_TEXTURE = 0

# How a texture lies on a part.
OWN, WORLD, FIT, UV = 0, 1, 2, 3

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
    coats: np.ndarray
    """(triangles, 7), for the coated meshes, which come first."""
    masks: np.ndarray
    """For each material, the texture whose fourth channel cuts holes in it, or -1."""
    texels: np.ndarray


class Surfaces(NamedTuple):
    corners: np.ndarray
    """(triangles, 3, 4): each corner's normal and shade."""
    sizes: np.ndarray
    """(parts, 4): the metres that each unit axis spans."""
    palettes: np.ndarray
    """(materials, 4, 4): the base colour, and each texture channel's difference from it."""
    finishes: np.ndarray
    """Records of the numbers in `Material`."""


class Light(NamedTuple):
    """Radiance is linear RGB, scaled so that a white surface lit by 1 shows 1."""

    sun_direction: np.ndarray
    sun: np.ndarray
    zenith: np.ndarray
    horizon: np.ndarray
    ambient: np.ndarray
    """What lights a surface that is seen only in a bounce or a reflection."""
    lamps: np.ndarray
    clouds: np.ndarray
    """The texels of one texture."""
    sun_size: float
    cloud_cover: float
    stars: float
    """The radiance of the moon and the brightest stars."""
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
