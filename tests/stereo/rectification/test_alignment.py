from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from examples.simulated_camera import RIG
from playdepth import Camera, InputError, Rig
from playdepth.geometry.rig import rigid
from playdepth.stereo.rectification.alignment import align
from playdepth.stereo.rectification.features import Correspondences
from playdepth.stereo.rectification.repair import level_rows
from playdepth.stereo.rectification.warp import Warp, coefficients
from tests.lenses import CAMERAS

FISHEYE = Camera(700, 701, 322, 236, 640, 480, (0.02, -0.01, 0.002, 0), "fisheye")
POINTS = np.random.default_rng(0).uniform((-0.5, -0.4, 1.5), (0.5, 0.4, 5), (30, 3))


def seen_by(camera, pose):
    model = cv2.fisheye if camera.lens == "fisheye" else cv2
    turn, lens = cv2.Rodrigues(pose[:3, :3])[0], coefficients(camera)
    pixels = model.projectPoints(POINTS[None], turn, pose[:3, 3].copy(), camera.matrix, lens)[0]
    return pixels.reshape(-1, 2)


@given(
    st.tuples(*[st.floats(-0.15, 0.15)] * 3), st.floats(-0.02, 0.02), st.booleans(), st.booleans()
)
def test_rectified_points_share_rows_and_give_their_depth(turn, offset, fisheye, swapped):
    rig = replace(RIG, right_from_left=rigid(np.array(turn), np.array([-0.1, offset, -offset])))
    if fisheye:
        rig = replace(rig, left=FISHEYE, right=replace(FISHEYE, cy=245))
    raw = seen_by(rig.left, np.eye(4)), seen_by(rig.right, rig.right_from_left)
    alignment = align(rig.swapped() if swapped else rig, 640, 480)
    left, right = alignment.points(*(raw[::-1] if swapped else raw))

    np.testing.assert_allclose(left[:, 1], right[:, 1], atol=1e-3)
    true = POINTS @ alignment.rig.left.rotation.T
    np.testing.assert_allclose(alignment.rig.depth(left[:, 0] - right[:, 0]), true[:, 2], rtol=1e-4)
    np.testing.assert_allclose(alignment.rig.left.project(true), left, atol=1e-2)


@pytest.mark.parametrize("camera", [RIG.left, FISHEYE], ids=["pinhole", "fisheye"])
def test_images_move_as_points_do(camera):
    drift = np.array([[1, 0.01, 0], [-0.01, 1, 3], [1e-5, 0, 1]])
    warp = Warp.between(camera, replace(RIG, left=camera).views[0]).then(drift)
    image = np.zeros((480, 640), np.uint8)
    image[139:142, 449:452] = 255
    moments = cv2.moments(warp(image))
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    np.testing.assert_allclose(centre, warp.points(np.array([[450.0, 140]]))[0], atol=0.1)


def test_a_lens_polynomial_that_folds_back_gives_no_image_there():
    raw = Camera(500, 500, 320, 240, 640, 480, (-0.4, 0, 0, 0))
    valid = Warp.between(raw, Camera(250, 250, 320, 240, 640, 480)).valid
    fold = 320 + 250 * (1 / 1.2) ** 0.5
    assert np.flatnonzero(valid[240])[-1] == pytest.approx(fold, abs=1)


def test_a_files_own_views_are_used_unless_they_do_not_fit():
    own = tuple(replace(camera, fx=400, fy=400) for camera in RIG.views)
    assert align(replace(RIG, rectified_cameras=own), 640, 480).rig.left.fx == 400
    unturned = tuple(replace(camera, rotation=np.eye(3)) for camera in own)
    assert align(replace(RIG, rectified_cameras=unturned), 640, 480).rig.left.fx > 500


def test_maps_are_built_once_and_a_rectified_rig_needs_none():
    assert align(RIG, 640, 480) is align(RIG, 640, 480)
    assert align(RIG, 320, 240).size == (320, 240)
    assert align(Rig.from_focal(500, 0.1), 640, 480).left_warp is None


def test_rows_are_judged_without_a_wide_lenss_edge_or_false_matches():
    camera = CAMERAS["fisheye"]
    rig = Rig.parallel(camera, 0.1)
    rng = np.random.default_rng(0)
    first = rng.uniform((20, 20), (620, 460), (300, 2))
    second = camera.pixels(2 * camera.directions(first) - (0.1, 0, 0))
    at_the_edge = np.hypot(*(first - (camera.cx, camera.cy)).T) > 200
    second[:, 1] += rng.normal(0, np.where(at_the_edge, 3, 0.5))
    second[::3, 1] += 20
    alignment = align(rig, 640, 480)
    assert level_rows(alignment, Correspondences(first, second, 300), "images") is alignment
    with pytest.raises(InputError, match="does not fit"):
        level_rows(alignment, Correspondences(first, np.add(second, (0, 30)), 300), "images")
