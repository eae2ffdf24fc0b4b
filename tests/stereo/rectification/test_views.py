from dataclasses import replace

import numpy as np
import pytest

import playdepth
from playdepth import Rig
from playdepth.core.frame import Frame
from playdepth.geometry.rig import rigid
from tests.lenses import CAMERAS, depth_errors, room, wall_distance

SGM = playdepth.load("sgm")
BESIDE, BELOW = np.array([-0.12, 0.002, 0.001]), np.array([0.002, -0.12, 0.001])
WIDE = [(0, 20), (20, 40), (40, 55), (55, 65), (65, 70)]


def rig_of(lens, shift=BESIDE):
    camera, turn = CAMERAS[lens], np.radians([0.8, 1.2, -0.6])
    return Rig(camera, replace(camera, cx=315, cy=243), rigid(turn, shift))


@pytest.mark.parametrize(
    ("lens", "shift"),
    [*((lens, BESIDE) for lens in CAMERAS), ("pinhole", BELOW), ("fisheye", BELOW)],
    ids=lambda value: value if isinstance(value, str) else "below" * (value is BELOW),
)
def test_depth_is_within_a_percent_out_to_70_degrees(lens, shift):
    rig = rig_of(lens, shift)
    result = SGM.predict(*room(rig), rig)
    assert (result.status, result.notes) == ("ok", ())
    assert result.image.shape == (480, 640, 3)
    assert not result.camera.distorts
    for error, kept in depth_errors(result, [(0, 20), (20, 45)] if lens == "pinhole" else WIDE):
        assert error < 0.01
        assert kept > 0.85

    points = result.points().points @ result.camera.rotation
    assert np.median(np.abs(wall_distance(points) - 1)) < 0.01
    np.testing.assert_allclose(result.rig.depth(result.disparity), result.depth)


@pytest.mark.parametrize("lens", ["pinhole", "fisheye"])
def test_the_image_of_a_vertical_rig_is_upright_and_lines_up_with_its_camera(lens):
    rig = rig_of(lens, BELOW)
    upper, lower = room(rig)
    result = SGM.predict(upper, lower, rig)
    pixels = np.random.default_rng(0).uniform((220, 160), (420, 320), (500, 2)).round()
    raw = rig.left.pixels(result.camera.directions(pixels) @ result.camera.rotation).round()
    (x, y), (raw_x, raw_y) = pixels.astype(int).T, raw.astype(int).T
    assert np.corrcoef(result.image[y, x, 0], upper[raw_y, raw_x, 0])[0, 1] > 0.9
    assert np.trace(result.camera.rotation) > 2.99


def test_a_vertical_rig_may_name_its_lower_camera_first():
    rig = rig_of("pinhole", BELOW)
    upper, lower = room(rig)
    frame = Frame(lower, upper, rig=rig.swapped(), pose=np.linalg.inv(rig.right_from_left))
    result = SGM.predict_frame(frame)
    assert depth_errors(result, [(0, 40)])[0][0] < 0.01
    np.testing.assert_allclose(result.pose, rigid(result.camera.rotation.T, np.zeros(3)), atol=1e-9)


def test_a_wide_pair_is_repaired_after_drift():
    rig = rig_of("fisheye")
    bump = rigid(np.radians([0.6, 0, 0.3]), np.zeros(3))
    result = SGM.predict(*room(replace(rig, right_from_left=bump @ rig.right_from_left)), rig)
    assert [note.code for note in result.notes] == ["drift"]
    assert all(error < 0.02 and kept > 0.8 for error, kept in depth_errors(result, WIDE))
