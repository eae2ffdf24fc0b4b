"""A mesh that survives a camera move: the photo, a filled layer behind it, and a backdrop."""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.core.depth_map import DepthMap
from playdepth.formats.images import shrunk
from playdepth.formats.plots import inverse_depth
from playdepth.geometry.arrays import Image, Map, Mask
from playdepth.geometry.surface import MAX_TRIANGLES, Mesh, grid_lines
from playdepth.runtime.errors import InputError
from playdepth.runtime.kernels import kernel
from playdepth.runtime.notes import Note
from playdepth.views.background import WORKING_SIDE, Background, Relief, is_jump, pooled, spread

MIN_TRIANGLES = 100
FILLED = Note(
    "In mesh.glb only the object named surface was seen. The others are invented, for pictures.",
    "filled-mesh",
)

_BACKGROUND_SHARE = 0.15
_BACKDROP_TRIANGLES = 18
_TEXTURE_SIDE = 2048
_BEYOND = math.radians(25)
"""How far the filled parts reach past each side of the photo."""
_MARGIN = 16
"""Cells of texture that are stretched over that reach."""

type Lines = NDArray[np.intp]


class _Grid(NamedTuple):
    """The lines of a sheet of quads."""

    rows: Lines
    columns: Lines
    """In its texture."""
    down: Map
    across: Map
    """y / z of each row, and x / z of each column."""
    texture: Image


def scenery(
    result: DepthMap, *, min_confidence: float | None = None, max_triangles: int = MAX_TRIANGLES
) -> dict[str, Mesh]:
    """The `surface` that was seen, and the guessed `surround`, `background` and `backdrop`."""
    if max_triangles < MIN_TRIANGLES:
        raise InputError(f"A filled mesh needs {MIN_TRIANGLES} triangles, not {max_triangles}.")
    if result.camera_or_guess().distorts:
        raise InputError("A mesh cannot be filled through a lens that distorts. Leave out --fill.")
    trusted = result.trusted(min_confidence)
    if not trusted.any() or min(trusted.shape) < 2:
        return {"surface": result.mesh(min_confidence=min_confidence)}
    relief = Relief.of(inverse_depth(result.depth), result.image)
    behind = max(32, int(_BACKGROUND_SHARE * max_triangles))
    budget = max_triangles - behind - _BACKDROP_TRIANGLES
    rows, columns = grid_lines(trusted.shape, budget)
    while 2 * (len(rows) + 1) * (len(columns) + 1) > max_triangles - behind - _BACKDROP_TRIANGLES:
        budget = budget * 49 // 50  # the surround needs a cell at each end of every line
        rows, columns = grid_lines(trusted.shape, budget)
    parts = {
        "surface": _surface(result, relief, trusted, rows, columns),
        "surround": _surround(result, relief, rows, columns),
        "background": _background(result, relief, behind),
        "backdrop": _backdrop(result, relief),
    }
    return {name: mesh for name, mesh in parts.items() if name == "surface" or len(mesh.triangles)}


def _surface(result: DepthMap, relief: Relief, trusted: Mask, rows: Lines, columns: Lines) -> Mesh:
    across, down = result.camera_or_guess().rays(*trusted.shape)
    corners = np.ix_(rows, columns)
    usable = trusted[corners] | np.isposinf(result.depth[corners])
    nearness = np.where(usable, relief.nearness[corners], np.nan)
    quads = _quads(nearness, relief.steps().on_grid(rows, columns).cells(), relief.least_jump)
    return _sheet(result, _Grid(rows, columns, down[rows], across[columns], result.image), *quads)


def _surround(result: DepthMap, relief: Relief, rows: Lines, columns: Lines) -> Mesh:
    """The surface's border, drawn outwards."""
    nearness = np.pad(relief.nearness[np.ix_(rows, columns)], 1, "edge")
    cut = Relief(nearness, relief.least_jump).steps().cells()
    outside = np.pad(np.zeros((len(rows) - 1, len(columns) - 1), bool), 1, constant_values=True)
    grid = _framed(result, shrunk(result.image, WORKING_SIDE), rows, columns)
    return _sheet(result, grid, *_quads(nearness, cut, relief.least_jump, outside))


def _background(result: DepthMap, relief: Relief, max_triangles: int) -> Mesh:
    background = Background.behind(shrunk(result.image, _TEXTURE_SIDE // 2), relief)
    shape = background.nearness.shape
    lines = math.isqrt(max_triangles // 2) - 1
    rows, columns = (np.unique(np.linspace(0, n - 1, lines).astype(np.intp)) for n in shape)
    # It must not show through the surface anywhere between its own corners.
    reach = np.ones([2 * math.ceil(n / (lines - 1)) + 1 for n in shape], np.uint8)
    limit = cv2.erode(pooled(relief.nearness, shape, cv2.erode), reach)
    layer = 0.99 * np.minimum(cv2.medianBlur(background.nearness, 5), limit)

    nearness = np.pad(layer[np.ix_(rows, columns)], 1, "edge")
    cut = Relief(nearness, np.inf).steps().cells()  # only at the sky: a gap here would show it
    height, width = result.depth.shape
    in_photo = rows * (height - 1) / (shape[0] - 1), columns * (width - 1) / (shape[1] - 1)
    grid = _framed(result, background.image, *in_photo)
    return _sheet(result, grid, *_quads(nearness, cut, relief.least_jump))


def _backdrop(result: DepthMap, relief: Relief) -> Mesh:
    """A plane behind everything. It shows the sky, or with no sky a blur of the farther half."""
    photo, small = shrunk(result.image, _TEXTURE_SIDE), shrunk(result.image, WORKING_SIDE)
    nearness = cv2.dilate(pooled(relief.nearness, small.shape[:2], cv2.dilate), None)
    sky = nearness == 0
    far = sky if sky.any() else nearness <= np.median(nearness)
    colours = spread(small, far) if sky.any() else cv2.blur(spread(small, far), (31, 31))
    size = photo.shape[1::-1]
    seen = cv2.resize(sky.view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT)
    texture = cv2.copyTo(photo, seen, cv2.resize(colours, size))
    borders = (np.array([0, length - 1]) for length in result.depth.shape)
    grid = _framed(result, texture, *borders)

    farthest = relief.nearness.min(where=relief.nearness > 0, initial=np.inf)
    plane = np.full((4, 4), farthest / (2 if sky.any() else 1.1), np.float32)
    return _sheet(result, grid, *_quads(plane, np.zeros((3, 3), bool), 0.0))


def _framed(result: DepthMap, image: Image, rows: np.ndarray, columns: np.ndarray) -> _Grid:
    """A grid on these lines of the photo, and on one more far beyond each border.

    Its texture is `image`, in a margin over which the border's colours fade out.
    """
    image, small = shrunk(image, _TEXTURE_SIDE), shrunk(image, WORKING_SIDE // 2)
    known = np.pad(np.ones(small.shape[:2], bool), _MARGIN)
    colours = spread(cv2.copyMakeBorder(small, *[_MARGIN] * 4, cv2.BORDER_CONSTANT), known)
    margin = round(_MARGIN * max(image.shape[:2]) / max(small.shape[:2]))
    texture = cv2.resize(colours, (image.shape[1] + 2 * margin, image.shape[0] + 2 * margin))
    texture[margin:-margin, margin:-margin] = image

    def lines(places: np.ndarray, axis: int, centre: float, focal: float) -> tuple[Lines, Map]:
        texels = (places + 0.5) * image.shape[axis] / result.depth.shape[axis] + margin
        rays = (places - centre) / focal
        angles = np.arctan(rays[[0, -1]]) + np.array([-_BEYOND, _BEYOND])
        first, last = np.tan(angles.clip(-1.55, 1.55))
        texels = np.r_[0, texels, texture.shape[axis] - 1]
        return texels.astype(np.intp), np.r_[first, rays, last].astype(np.float32)

    camera = result.camera_or_guess()
    rows, down = lines(rows, 0, camera.cy, camera.fy)
    columns, across = lines(columns, 1, camera.cx, camera.fx)
    return _Grid(rows, columns, down, across, texture)


def _quads(
    nearness: Map, cut: Mask, least_jump: float, wanted: Mask | bool = True
) -> tuple[Lines, Map]:
    """(N, 4) corners of a grid's cells, and the nearness of each corner. NaN leaves a cell out.

    A `cut` cell belongs wholly to its near side, so that no gap shows from the photo's viewpoint.
    Its far corners are then copies, whose numbers follow those of the grid's own.
    """
    height, width = nearness.shape
    nearest = np.maximum(nearness[:-1], nearness[1:])
    nearest = np.maximum(nearest[:, :-1], nearest[:, 1:])
    kept = (nearest > 0) & wanted
    cells = np.arange(nearness.size).reshape(height, width)[:-1, :-1][kept]
    quads = cells[:, None] + np.array([0, width, 1, width + 1])
    both = np.append(nearness, np.zeros_like(nearness))
    _lift_far_corners(quads, np.flatnonzero(cut[kept]), both, least_jump)
    return quads, both


@kernel
def _lift_far_corners(quads: Lines, cut: Lines, nearness: Map, least_jump: float) -> None:
    for cell in cut:
        a, b, c, d = quads[cell]
        nearest = max(nearness[a], nearness[b], nearness[c], nearness[d])
        for place, corner in enumerate((a, b, c, d)):
            if is_jump(nearest, nearness[corner], least_jump):
                copy = quads[cell, place] = corner + len(nearness) // 2
                nearness[copy] = max(nearness[copy], nearest)


def _sheet(result: DepthMap, grid: _Grid, quads: Lines, nearness: Map) -> Mesh:
    used = np.zeros(len(nearness), bool)
    used[quads] = True
    corners = np.flatnonzero(used)
    row, column = np.divmod(corners % (len(nearness) // 2), len(grid.columns))
    depth = np.reciprocal(nearness[corners])
    points: Map = np.column_stack([grid.across[column] * depth, grid.down[row] * depth, depth])
    pixels = grid.rows[row] * grid.texture.shape[1] + grid.columns[column]
    cloud = result.cloud_of(points, grid.texture, pixels)
    numbered = (np.cumsum(used, dtype=np.uint32) - np.uint32(1)).take(quads)
    triangles = numbered.take([0, 1, 2, 3, 2, 1], axis=1).reshape(-1, 3)
    return Mesh(replace(cloud, notes=(*cloud.notes, FILLED)), triangles, grid.texture)
