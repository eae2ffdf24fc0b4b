from dataclasses import replace

import numpy as np
import pytest

import playdepth
from playdepth import Camera, InputError, Kind, Prediction, Rig
from playdepth.navigation.ground import Ground
from playdepth.navigation.occupancy import FREE, OCCUPIED, UNKNOWN

CAMERA = Camera.from_fov(80, 320, 240)
RIG = Rig.parallel(CAMERA, 0.12)
MOUNTING = Ground.from_mounting(0.6, tilt=12)
# Opposite corners, with x forward, y left and z up.
CRATE = (2.0, 0.5, 0), (2.4, 1.0, 0.3)
FLOOR = (-50, -50, -1), (50, 50, 0)


def seen(*boxes, mounting=MOUNTING, noise=0.1):
    """A stereo result for some boxes, by exact rays with noise on the disparity."""
    transform = mounting.ground_from_camera
    rays = CAMERA.unproject(np.ones((240, 320), np.float32)) @ transform[:3, :3].T
    depth = np.full((240, 320), np.inf)
    for corners in boxes:
        hits = (np.array(corners)[:, None, None] - transform[:3, 3]) / rays
        enter, leave = hits.min(axis=0).max(axis=-1), hits.max(axis=0).min(axis=-1)
        depth = np.where((enter > 0) & (enter < leave), np.minimum(depth, enter), depth)
    disparity = RIG.disparity(depth) + np.random.default_rng(0).normal(0, noise, depth.shape)
    disparity = np.maximum(disparity, 0).astype(np.float32)
    image, ones = np.zeros((240, 320, 3), np.uint8), np.ones_like(disparity)
    depth = RIG.depth(disparity)
    return Prediction(image, depth, Kind.METRIC, ones, ones > 0, disparity, camera=CAMERA, rig=RIG)


def toward(scan, x, y):
    return scan.ranges[np.abs(scan.angles - np.arctan2(y, x)).argmin()]


def cell(grid, x, y):
    column, row = (np.array([x, y]) - grid.origin) // grid.resolution
    return grid.cells[int(row), int(column)]


@pytest.mark.parametrize(("height", "tilt"), [(0.15, 0), (0.6, 12), (1.5, 45), (0.9, -8)])
def test_the_ground_gives_the_cameras_height_and_tilt(height, tilt):
    ground = seen(FLOOR, CRATE, mounting=Ground.from_mounting(height, tilt)).ground()
    assert ground.height == pytest.approx(height, abs=0.005)
    assert (ground.tilt, ground.roll) == pytest.approx((tilt, 0), abs=0.2)
    assert ground.normal[1] < 0


def test_a_table_that_hides_much_of_the_floor_is_not_the_ground():
    result = seen(FLOOR, ((0.4, -0.2, 0.38), (3, 3, 0.4)))
    assert np.mean(result.depth[100:] < 0.5 * seen(FLOOR).depth[100:]) > 0.35
    assert result.ground().height == pytest.approx(0.6, abs=0.01)


def test_the_ground_is_the_pavement_underfoot_and_not_the_road_beyond():
    road = (-50, -50, -1), (50, 50, -0.12)
    assert seen(road, ((-1, -9, -1), (2, 9, 0))).ground().height == pytest.approx(0.6, abs=0.01)


def test_an_obstacle_on_the_left_has_a_positive_angle_and_its_range():
    scan = seen(FLOOR, CRATE).scan()
    assert toward(scan, 2, 0.75) == pytest.approx(np.hypot(2, 0.75), abs=0.05)
    blocked = scan.angles[np.isfinite(scan.ranges)]
    assert blocked[[0, -1]] == pytest.approx(np.arctan2([0.5, 1], [2.4, 2]), abs=0.015)
    assert np.isposinf(scan.ranges[scan.angles < 0.18]).all()


def test_only_what_lies_between_the_heights_and_in_range_is_an_obstacle():
    result = seen(FLOOR, CRATE, ((3, -1, 1.0), (3.2, -0.5, 1.2)))
    assert toward(result.scan(), 3, -0.75) == pytest.approx(3.09, abs=0.1)
    assert toward(result.scan(heights=(0.05, 0.8)), 3, -0.75) == np.inf
    assert toward(result.scan(max_range=2.5), 3, -0.75) == np.inf
    assert not toward(result.scan(heights=(0.4, 1.5)), 2, 0.75) < np.inf


def test_heights_that_are_out_of_view_are_not_clear():
    assert np.isnan(seen(FLOOR, CRATE).scan(heights=(5, 60), max_range=4).ranges).all()


def test_stray_matches_are_no_obstacle():
    result = seen(FLOOR)
    result.depth[60:200:20, 20:300:20] = 0.7
    assert np.isposinf(result.scan().ranges).all()


def test_an_unmeasured_obstacle_is_unknown_and_hides_the_wall_behind_it():
    wall = (6, -9, 0), (7, 9, 3)
    result = seen(FLOOR, CRATE, wall)
    result.measured[result.depth != seen(FLOOR, wall).depth] = False
    assert np.isnan(toward(result.scan(), 2, 0.75))
    assert toward(result.scan(), 6, 0) == pytest.approx(6, rel=0.08)
    assert cell(result.occupancy(), 2.02, 0.75) == UNKNOWN


def test_unmeasured_ground_and_a_drop_are_not_clear():
    result = seen(FLOOR)
    result.measured[:, :100] = False
    assert np.isnan(toward(result.scan(), 2, 1.2))
    cliff = seen(((-1, -9, -3), (1.5, 9, 0)), ((-50, -50, -4), (50, 50, -3)))
    assert np.isnan(toward(cliff.scan(ground=MOUNTING), 1, 0))
    assert cell(cliff.occupancy(ground=MOUNTING), 2, 0) == UNKNOWN


def test_a_camera_that_looks_down_cannot_call_the_distance_clear():
    result = seen(FLOOR, mounting=Ground.from_mounting(1, tilt=55))
    assert np.isnan(result.scan().ranges).all()
    assert toward(result.scan(max_range=2), 1, 0) == np.inf


def test_a_blind_frame_is_unknown_everywhere():
    black = np.zeros((240, 320, 3), np.uint8)
    noise = np.random.default_rng(0).integers(0, 4, (2, *black.shape), np.uint8)
    result = playdepth.load("sgm").predict(*noise, RIG)
    assert result.ground() is None
    for ground in None, MOUNTING:
        scan = result.scan(ground=ground)
        np.testing.assert_array_equal(scan.angles, seen(FLOOR).scan().angles)
        assert np.isnan(scan.ranges).all()
        assert (result.occupancy(ground=ground).cells == UNKNOWN).all()


def test_a_known_mounting_finds_a_wall_that_hides_the_ground():
    result = seen(FLOOR, ((0.5, -9, 0), (1, 9, 3)))
    assert result.ground() is None
    assert toward(result.scan(ground=MOUNTING), 1, 0) == pytest.approx(0.5, abs=0.02)


def test_the_grid_is_free_only_where_the_ground_was_seen():
    grid = seen(FLOOR, CRATE).occupancy()
    assert cell(grid, 2.01, 0.75) == OCCUPIED
    assert cell(grid, 1.5, 0.75) == cell(grid, 2.2, -0.75) == FREE
    assert all(cell(grid, x, -0.5) == FREE for x in np.arange(1.52, 5, 0.05))
    under_the_camera, out_of_view, behind_the_crate = (0.1, 0), (1, 3), (3, 1.05)
    for place in under_the_camera, out_of_view, behind_the_crate:
        assert cell(grid, *place) == UNKNOWN
    walled = seen(FLOOR, ((4, -9, 0), (5, 9, 3))).occupancy()
    assert not (walled.cells[:, round(4.3 / walled.resolution) :] == FREE).any()


def test_relative_depth_and_impossible_limits_are_refused():
    result = seen(FLOOR)
    with pytest.raises(InputError, match="in metres"):
        replace(result, kind=Kind.SCALE).scan()
    with pytest.raises(InputError, match="lower one first"):
        result.scan(heights=(1, 0.1))
    with pytest.raises(InputError, match="Cells of"):
        result.occupancy(resolution=1e-5)


@pytest.mark.parametrize("model", ["sgm", "refined"])
def test_the_euroc_floor_is_found(real_data, model):
    folder = real_data / "cameras/euroc"
    rig = playdepth.read_rig(*sorted(folder.rglob("sensor.yaml")))
    left, right = (min(folder.rglob(f"cam{side}/data/*.png")) for side in (0, 1))
    ground = playdepth.load(model).predict(left, right, rig).ground()
    assert ground.height == pytest.approx(0.93, abs=0.02)
