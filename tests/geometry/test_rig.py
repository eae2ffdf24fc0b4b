from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playdepth import Camera, InputError, Rig
from playdepth.geometry.rig import rigid, rotation_matrix

CAMERA = Camera(500, 500, 310, 245, 640, 480)
RIG = Rig.parallel(CAMERA, 0.1, doffs=30)
sides = st.integers(16, 4000)


def test_doffs_is_applied_once():
    depth = RIG.depth(np.array([20, -5, -30, -31], np.float32))
    np.testing.assert_allclose(depth, [1, 2, np.inf, np.nan])
    assert depth.dtype == np.float32


def test_a_point_beyond_infinity_is_unknown_beside_other_unknowns():
    assert np.isnan(RIG.depth(np.array([np.nan, -40], np.float32))).all()


@given(st.floats(0.2, 50), st.floats(-100, 100), sides, sides)
def test_disparity_is_the_difference_of_two_projections_at_any_size(z, doffs, width, height):
    rig = Rig.parallel(CAMERA, 0.1, doffs=doffs).resized(width, height)
    point = np.array([0.3, -0.2, z])
    seen = rig.left.project(point), rig.right.project(point + rig.right_from_left[:3, 3])
    disparity = rig.disparity(np.array([z]))
    assert disparity[0] == pytest.approx(seen[0][0] - seen[1][0], abs=0.01)
    assert rig.depth(disparity)[0] == pytest.approx(z, rel=1e-3)


@given(sides, sides)
def test_resizing_keeps_the_edges_of_the_image(width, height):
    corner = np.array([(639.5 - CAMERA.cx) / 500, (-0.5 - CAMERA.cy) / 500, 1])
    pixel = CAMERA.resized(width, height).project(corner)
    np.testing.assert_allclose(pixel, (width - 0.5, -0.5), atol=1e-3)


def test_unprojecting_and_projecting_are_inverses():
    camera = CAMERA.resized(5, 4)
    pixels = camera.project(camera.unproject(np.full((4, 5), 2.5, np.float32)))
    np.testing.assert_allclose(pixels, np.dstack(np.meshgrid(range(5), range(4))), atol=1e-3)


@given(st.tuples(*[st.floats(-1.7, 1.7)] * 3))
def test_rotation_vectors_mean_what_they_do_in_opencv(vector):
    vector = np.array(vector)
    np.testing.assert_allclose(rotation_matrix(vector), cv2.Rodrigues(vector)[0], atol=1e-9)


def test_a_rig_is_rescaled_with_a_note_and_keeps_its_depths():
    assert RIG.fitted(640, 480) is RIG
    half = RIG.fitted(320, 240)
    assert [note.code for note in half.notes] == ["rescaled"]
    assert half.depth(np.array([10.0]))[0] == pytest.approx(1)


def test_rounding_is_not_another_shape():
    rig = Rig.parallel(Camera.from_fov(50, 2964, 1988), 0.2)
    assert rig.fitted(741, 497).left.width == 741
    assert rig.fitted(370, 248).left.height == 248


@pytest.mark.parametrize("size", [(640, 360), (480, 640), (640, 470)])
def test_another_shape_is_refused(size):
    with pytest.raises(InputError, match=r"calib\.txt is for 640x480"):
        replace(RIG, source="calib.txt").fitted(*size)


def test_a_rig_with_no_size_takes_only_a_likely_one():
    rig = Rig.parallel(replace(CAMERA, width=0, height=0), 0.1)
    assert [note.code for note in rig.fitted(640, 480).notes] == ["size-assumed"]
    for size in (320, 240), (1280, 960):
        with pytest.raises(InputError, match="620x490"):
            rig.fitted(*size)


def test_a_focal_length_and_a_baseline_serve_any_size():
    rig = Rig.from_focal(700, 0.12).fitted(101, 51)
    assert (rig.left.fx, rig.left.cx, rig.left.cy, rig.doffs, rig.notes) == (700, 50, 25, 0, ())
    assert rig.is_rectified


@pytest.mark.parametrize("bad", [0, -1, float("nan"), float("inf")])
def test_lengths_must_be_positive(bad):
    for build in lambda: Rig.from_focal(bad, 1), lambda: RIG.with_baseline(bad):
        with pytest.raises(InputError, match="positive"):
            build()


def test_only_parallel_rigs_with_equal_rows_are_rectified():
    assert RIG.is_rectified
    turned = rigid(np.array([0.001, 0, 0]), np.array([-0.1, 0, 0]))
    for other in (
        replace(RIG, right_from_left=turned),
        replace(RIG, right=replace(CAMERA, cy=246)),
        replace(RIG, left=replace(CAMERA, distortion=(0.1, 0, 0, 0))),
        RIG.swapped(),
    ):
        assert not other.is_rectified
