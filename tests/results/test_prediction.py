from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playdepth import InputError, Kind
from playdepth.geometry.surface import Steps, triangulate
from tests import box_scene
from tests.box_scene import CAMERA, HEIGHT, RIG, WIDTH


def single_view(depth, kind=Kind.SCALE):
    return replace(box_scene.exact(), depth=depth, kind=kind, disparity=None, rig=None)


def test_points_are_in_metres_and_keep_their_colours():
    result = box_scene.exact()
    cloud = result.points()
    assert cloud.notes == ()
    assert np.asarray(cloud).shape == (WIDTH * HEIGHT, 3)
    np.testing.assert_allclose(cloud.points[0], [-79.5 * 4 / 200, -59.5 * 4 / 200, 4], rtol=1e-6)
    np.testing.assert_array_equal(cloud.colors, result.image.reshape(-1, 3))


def test_filled_and_unconfident_pixels_stay_out_unless_asked_for():
    result = box_scene.exact()
    result.measured[0], result.confidence[1] = False, 0.2
    counts = [len(result.points(min_confidence=least)) for least in (None, 0.1, 0)]
    assert counts == [WIDTH * (HEIGHT - 2), WIDTH * (HEIGHT - 1), WIDTH * HEIGHT]
    with pytest.raises(InputError):
        result.points(min_confidence=50)


@pytest.mark.parametrize("stereo", [True, False])
def test_nothing_hangs_between_the_box_and_the_wall(stereo):
    disparity = box_scene.exact().disparity
    disparity[40:80, 58:60] = 6.7, 8.3
    depth = RIG.depth(disparity)
    result = (
        replace(box_scene.exact(), depth=depth, disparity=disparity)
        if stereo
        else single_view(depth)
    )
    assert set(result.points().points[:, 2]) == {2, 4}
    for limit in 2_000, 500_000:
        mesh = result.mesh(max_triangles=limit)
        corners = mesh.vertices.points[mesh.triangles]
        assert not np.ptp(corners[..., 2], axis=1).any()
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        assert (normals[:, 2] < 0).all()
        assert len(corners) > 0.85 * min(limit, 2 * WIDTH * HEIGHT)


def test_ground_stays_whole_to_the_horizon_and_the_sky_is_left_out():
    below_horizon = (
        np.arange(HEIGHT, dtype=np.float32)[:, None] - 59.5 + np.zeros(WIDTH, np.float32)
    )
    depth = np.where(below_horizon > 0, 1.6 * CAMERA.fy / below_horizon, np.float32(np.inf))
    points = single_view(depth).mesh().vertices.points
    assert len(points) == np.isfinite(depth).sum()
    np.testing.assert_allclose(points[:, 1], 1.6, rtol=1e-5)


@given(st.integers(1, 90), st.integers(1, 90), st.integers(2, 3000))
def test_the_triangle_count_is_bounded_at_any_shape(height, width, limit):
    flat = np.ones((height, width), np.float32)
    pixels, triangles = triangulate(flat > 0, Steps.of_disparity(flat), limit)
    assert (min(height, width) > 1) <= len(triangles) <= limit
    assert set(triangles.ravel()) == set(range(len(pixels)))


def test_a_cloud_says_what_it_assumed():
    result = replace(single_view(box_scene.exact().depth), camera=None)
    assert [note.code for note in result.points().notes] == ["assumed-fov", "not-metric"]


def test_one_known_depth_or_length_gives_metres():
    truth = box_scene.exact().depth
    relative = single_view(truth * 7)
    for result in relative.in_metres({(80, 60): 2}), relative.with_length((0, 0), (100, 0), 2):
        assert result.kind == Kind.METRIC
        assert result.notes[-1].facts["settled"]
        np.testing.assert_allclose(result.depth, truth, rtol=1e-5)


@pytest.mark.parametrize(
    ("kind", "bend"),
    [
        (Kind.SCALE, lambda z: 3 * z),
        (Kind.AFFINE_INVERSE, lambda z: 1 / (5 / z + 2)),
        (Kind.AFFINE_LOG, lambda z: 3 * z**0.6),
    ],
)
def test_sparse_depth_with_wrong_points_gives_metres(kind, bend):
    truth = np.tile(np.linspace(1, 9, WIDTH, dtype=np.float32), (HEIGHT, 1))
    sparse = np.zeros_like(truth)
    sparse[5::20, ::10] = truth[5::20, ::10]
    sparse[5, ::20] = 0.7
    depth = bend(truth)
    depth[0] = truth[0] = np.inf
    np.testing.assert_allclose(single_view(depth, kind).in_metres(sparse).depth, truth, rtol=0.01)


def test_one_depth_cannot_settle_a_shift_and_says_so():
    result = single_view(box_scene.exact().depth, Kind.AFFINE_INVERSE).in_metres({(80, 60): 1})
    assert result.depth[60, 80] == pytest.approx(1)
    assert not result.notes[-1].facts["settled"]


@pytest.mark.parametrize("known", [{(500, 5): 1}, {(5, 50): -1}, {(5, 0): 3}, np.ones((3, 3))])
def test_known_depths_that_cannot_be_used_are_refused(known):
    with pytest.raises(InputError):
        box_scene.Ramp().predict(box_scene.pair()[0]).in_metres(known)
