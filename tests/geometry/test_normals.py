import numpy as np

from playdepth.geometry import Camera
from playdepth.geometry.normals import normals_from_depth

CAMERA = Camera(60, 50, 30, 22, 64, 48)


def plane(normal, distance):
    rays = CAMERA.unproject(np.ones((48, 64), np.float32))
    return (-distance / (rays @ normal)).astype(np.float32)


def test_planes_keep_their_normals_up_to_the_edge_between_them():
    near, far = np.array([0.6, 0, -0.8]), np.array([0, -0.28, -0.96])
    inside = np.zeros((48, 64), bool)
    inside[10:30, 20:40] = True
    normals = normals_from_depth(np.where(inside, plane(near, 2), plane(far, 9)), CAMERA)
    np.testing.assert_allclose(normals, np.where(inside[..., None], near, far), atol=1e-4)


def test_sky_and_unknown_have_no_normal_and_spoil_no_neighbour():
    depth = np.full((48, 64), 3, np.float32)
    depth[:5], depth[20, 20] = np.inf, np.nan
    normals = normals_from_depth(depth, CAMERA)
    assert np.isnan(normals[~np.isfinite(depth)]).all()
    assert (normals[np.isfinite(depth)] == (0, 0, -1)).all()
