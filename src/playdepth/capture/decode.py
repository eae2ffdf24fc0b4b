"""A frame's raw pixels to an upright picture, linear depth and intrinsics."""

import cv2
import numpy as np

from playdepth.capture.passes import WINDOW, FrameTrace, Pass, Uniform
from playdepth.capture.scene_passes import ScenePasses, is_held_item
from playdepth.core.sample import Sample
from playdepth.geometry import Camera, Kind
from playdepth.geometry.arrays import Image, Map
from playdepth.geometry.zbuffer import ZBuffer

# Wine turns Direct3D into OpenGL. These uniforms are its own, and give it away.
_WINE_FIXUP = "pos_fixup"
_WINE_FIXED_FUNCTION = "ffp_projection_matrix"

_BACKDROP = 0.85
"""The share of the way to the far plane beyond which a surface may be a backdrop."""


def was_read_back(frame: FrameTrace, scene: ScenePasses) -> bool:
    read = [pixels and pixels[0] for pixels in (frame.depth, frame.colour)]
    return read == [scene.depth, scene.colour]


def decode(
    frame: FrameTrace, scene: ScenePasses, metres_per_unit: float | None = None
) -> Sample | None:
    """None if the passes that were read back are not the scene's."""
    if not (frame.depth and frame.colour and was_read_back(frame, scene)):
        return None
    (depth_pass, stored), (colour_pass, bgra) = frame.depth, frame.colour
    uniforms = {each.name: each for drawn in scene.passes for each in drawn.uniforms}
    direct3d = _WINE_FIXUP in uniforms or _WINE_FIXED_FUNCTION in uniforms
    image = cv2.cvtColor(bgra, cv2.COLOR_BGRA2RGB)
    buffer = _z_buffer(scene, direct3d=_WINE_FIXUP in uniforms, unit=metres_per_unit or 1.0)
    depth = _depth(stored, scene, buffer)
    if _is_upside_down(colour_pass, frame, direct3d):
        image = cv2.flip(image, 0)
    if _is_upside_down(depth_pass, frame, direct3d):
        depth = cv2.flip(depth, 0)
    if scene.projection is None:
        return Sample(image, depth=depth, kind=Kind.AFFINE_INVERSE)
    _mask_invisible_backdrop(image, depth, buffer.far)
    kind = Kind.METRIC if metres_per_unit else Kind.SCALE
    camera = _camera(scene, uniforms, upside_down=_is_upside_down(depth_pass, frame, direct3d))
    return Sample(image, depth=depth, kind=kind, camera=camera)


def _is_upside_down(drawn: Pass, frame: FrameTrace, direct3d: bool) -> bool:
    """Whether the pass's first row is the last that the player sees."""
    if not drawn.top_first:
        return drawn.colour == WINDOW or not (direct3d or drawn.upper_left)
    later = frame.passes[frame.passes.index(drawn) + 1 :]
    return drawn.colour != WINDOW and any(each.turns and each.colour == WINDOW for each in later)


def _z_buffer(scene: ScenePasses, *, direct3d: bool, unit: float) -> ZBuffer:
    main, projection = scene.main, scene.projection
    if projection is None:
        return ZBuffer(near=1.0, reversed=main.reversed)
    offset, slope = projection.a, projection.b * unit
    if not (main.zero_to_one or direct3d):
        offset, slope = (offset + 1) / 2, slope / 2
    start, end = main.depth_range
    return ZBuffer.from_coefficients(start + offset * (end - start), slope * (end - start))


def _depth(stored: Map, scene: ScenePasses, buffer: ZBuffer) -> Map:
    main = scene.main
    depth = buffer.depth(_at_pixel_centres(stored, scene.depth.sample))
    # A sky is drawn at the far end of the range, or not at all.
    low, high = sorted(main.depth_range)
    depth[stored <= low if main.reversed else stored >= high] = np.inf
    for drawn in scene.passes:
        if drawn.writes and is_held_item(drawn, main):
            low, high = sorted(drawn.depth_range)
            depth[(low <= stored) & (stored <= high)] = np.nan
    return depth


def _mask_invisible_backdrop(image: Image, depth: Map, far: float) -> None:
    """A see-through curtain near the far plane writes depth, but shows no skyline."""
    columns, colours = depth[:, ::8], image[:, ::8]
    y, x = np.nonzero(np.isinf(columns[1:-2]) & np.isfinite(columns[2:-1]))
    is_far = columns[y + 2, x] > _BACKDROP * abs(far)
    y, x = y[is_far], x[is_far]
    if len(y) < columns.shape[1] / 5:
        return
    rows = colours[y + np.arange(3)[:, None], x].astype(np.float32)
    within_sky, across = abs(np.diff(rows, axis=0)).mean(axis=(1, 2))
    if across < 2 * within_sky + 2:
        depth[np.isfinite(depth) & (depth > _BACKDROP * abs(far))] = np.nan


def _at_pixel_centres(stored: Map, sample: tuple[float, float]) -> Map:
    """Multisampled depth is taken off centre. It is linear on a plane, so it can be moved back."""
    if sample == (0.5, 0.5):
        return stored
    from playdepth.geometry.normals import slopes

    shift = np.array([0.5 - sample[0], 0.5 - sample[1]])
    return (stored + slopes(stored) @ shift).clip(0, 1)


def _camera(scene: ScenePasses, uniforms: dict[str, Uniform], *, upside_down: bool) -> Camera:
    assert scene.projection
    width, height = scene.depth.size
    (scale_x, scale_y), (x, y) = scene.projection.scale, scene.projection.offset
    # Wine draws upside down, and moves Direct3D 9 by half a pixel: after the game's own shader,
    # or else inside the fixed-function matrix.
    if _WINE_FIXUP in uniforms:
        _, flip, shift_x, shift_y = uniforms[_WINE_FIXUP].values.tolist()
        x, y = x + shift_x, y + flip * shift_y
    elif _WINE_FIXED_FUNCTION in uniforms and not scene.main.upper_left:
        y = -y
    elif scene.main.top_first and scene.main.upper_left == upside_down:
        y = -y  # Vulkan's y points down, unless the game flips it
    cx, cy = (1 + x) * width / 2 - 0.5, (1 - y) * height / 2 - 0.5
    return Camera(scale_x * width / 2, scale_y * height / 2, cx, cy, width, height)
