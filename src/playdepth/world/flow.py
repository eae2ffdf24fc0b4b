"""Optical flow: where the point that each pixel sees has gone, at another time."""

import numpy as np

from playdepth.geometry.arrays import Map, Mask, Matrix
from playdepth.world.assembly import Assembly
from playdepth.world.render.trace import cast
from playdepth.world.render.view import View


def flow_between(view: View, now: Assembly, then: Assembly, pose: Matrix) -> tuple[Map, Mask]:
    """From a view of a scene `now` to the same camera at `pose`, with the scene as it is `then`.

    Gives x and y in pixels, NaN for a point that ends behind the camera, and the pixels whose
    points are then hidden or outside the frame. The sky is infinitely far.
    """
    camera, parts = view.camera, view.parts.ravel()
    y, x = np.indices(view.depth.shape).reshape(2, -1)
    pixels = np.column_stack([x, y, np.ones_like(x)])
    rays = pixels @ (view.pose[:3, :3] @ np.linalg.inv(camera.matrix)).T
    solid = parts >= 0
    points = view.pose[:3, 3] + rays[solid] * view.depth.reshape(-1, 1)[solid]
    rays[solid] = _moved(points, parts[solid], view.faces.ravel()[solid], now, then) - pose[:3, 3]

    seen = rays @ (camera.matrix @ pose[:3, :3].T).T
    landing = seen[:, :2] / np.where(seen[:, 2:] > 0, seen[:, 2:], np.nan)
    size = np.array([camera.width, camera.height])
    visible = ((landing >= -0.5) & (landing <= size - 0.5)).all(axis=1)
    reach = cast(then.geometry, pose[:3, 3], rays[visible])
    visible[visible] = np.where(solid[visible], reach > 0.998, np.isinf(reach))
    flow = (landing - pixels[:, :2]).astype(np.float32)
    return flow.reshape(*view.depth.shape, 2), ~visible.reshape(view.depth.shape)


def _moved(
    points: np.ndarray, parts: np.ndarray, faces: np.ndarray, now: Assembly, then: Assembly
) -> np.ndarray:
    """Each point keeps its place in its part or, where the part bends, in its triangle."""
    bends = np.array(
        [
            old is not new and not np.array_equal(old.triangles, new.triangles)
            for old, new in zip(now.shapes, then.shapes, strict=True)
        ]
    )
    moving = (bends | (now.placements != then.placements).any(axis=(1, 2)))[parts]
    parts, faces = parts[moving], faces[moving]
    offsets = points[moving] - now.placements[parts, :, 3]
    local = np.einsum("nij,nj->ni", np.linalg.inv(now.placements[..., :3])[parts], offsets)
    for part in np.unique(parts[bends[parts]]):
        old, new, on_it = now.shapes[part], then.shapes[part], parts == part
        old_faces = faces[on_it] - now.first_faces[old]
        new_face_of = np.empty(len(new.order), int)
        new_face_of[new.order] = np.arange(len(new.order))
        before = old.corner_and_edges(old_faces)
        after = new.corner_and_edges(new_face_of[old.order[old_faces]])
        along_edges = (local[on_it, None] - before[:, :1]) @ np.linalg.pinv(before[:, 1:])
        local[on_it] = (after[:, :1] + along_edges @ after[:, 1:])[:, 0]
    placements = then.placements[parts]
    points[moving] = np.einsum("nij,nj->ni", placements[..., :3], local) + placements[..., 3]
    return points
