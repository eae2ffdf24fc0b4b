import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playdepth.capture.passes import Pass, Uniform
from playdepth.capture.projection import find_projection
from playdepth.capture.second_eye import SecondEye

ASPECT = 16 / 9
SOLID = Pass((0, 0, 640, 360), depth_test=True)


def perspective(near=0.5, far=100.0, *, backwards=False, scale=1.5, ahead=-1):
    """OpenGL's matrix or, if `backwards`, a reversed one from 1 to 0. Also its a and b."""
    at_near, at_far = (1, 0) if backwards else (-1, 1)
    b = (at_near - at_far) / (1 / near - 1 / far)
    a = at_far - b / far
    rows = [[scale / ASPECT, 0, 0, 0], [0, scale, 0, 0], [0, 0, a * ahead, b], [0, 0, ahead, 0]]
    return np.array(rows), a, b


def rigid(seed):
    rng, matrix = np.random.default_rng(seed), np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = cv2.Rodrigues(rng.normal(size=3))[0], rng.normal(0, 20, 3)
    return matrix


def block(*matrices, by_rows=False):
    floats = [(each if by_rows else each.T).ravel() for each in matrices]
    return Uniform("", np.concatenate([np.ones(4), *floats], dtype=np.float32).tobytes())


@given(
    near=st.sampled_from([0.05, 0.5, 1, 4]),
    far=st.sampled_from([200, 2e4, math.inf]),
    backwards=st.booleans(),
    ahead=st.sampled_from([-1, 1]),
    by_rows=st.booleans(),
    seed=st.none() | st.integers(0, 99),
)
def test_any_projection_is_found_alone_or_in_a_product(near, far, backwards, ahead, by_rows, seed):
    matrix, a, b = perspective(near, far, backwards=backwards, ahead=ahead)
    if seed is not None:
        matrix = matrix @ rigid(seed) @ np.diag([3, 3, 3, 1])
    uniform = block(rigid(1), np.linalg.inv(matrix), matrix, by_rows=by_rows)
    found = find_projection([uniform], aspect=ASPECT, reversed=backwards)
    assert found.scale == pytest.approx((1.5 / ASPECT, 1.5), rel=1e-5)
    assert (found.a, found.b) == pytest.approx((a, b), rel=1e-4, abs=1e-6)


def test_the_majority_wins_over_a_weapon_and_a_spotlight():
    scene, weapon = perspective()[0], perspective(near=0.01, scale=3)[0]
    spotlight = np.diag([ASPECT, 1, 1, 1]) @ scene
    matrices = [weapon, scene, scene @ rigid(0), *(spotlight @ rigid(i) for i in range(5))]
    found = find_projection(map(block, matrices), aspect=ASPECT, reversed=False)
    assert found.scale[1] == pytest.approx(1.5)


def test_an_off_centre_frustum():
    matrix = perspective()[0]
    matrix[:2, 2] = 0.2, -0.1
    found = find_projection([block(matrix @ rigid(3))], aspect=ASPECT, reversed=False)
    assert found.offset == pytest.approx((-0.2, 0.1), abs=1e-6)


@given(st.binary(min_size=256, max_size=256))
def test_other_data_is_not_taken_for_a_projection(noise):
    uniforms = [Uniform("", noise), block(np.eye(4), rigid(0), np.zeros((4, 4)))]
    assert find_projection(uniforms, aspect=ASPECT, reversed=False) is None


@pytest.mark.parametrize("by_rows", [False, True])
@pytest.mark.parametrize("backwards", [False, True])
def test_the_second_eye_is_a_true_move_of_the_camera(by_rows, backwards):
    matrix = perspective(backwards=backwards)[0]
    view, stretch, step = rigid(0), np.diag([1, 2, 3, 1]), np.eye(4)
    step[0, 3] = -0.3

    def uniforms(moved):
        to_clip = matrix @ moved @ view
        return block(view, to_clip, to_clip @ stretch, np.linalg.inv(to_clip), by_rows=by_rows)

    left = uniforms(np.eye(4))
    eye = SecondEye(find_projection([left], aspect=ASPECT, reversed=backwards), 0.3)
    edited = np.frombuffer(eye(SOLID, left), np.float32)
    np.testing.assert_allclose(edited, uniforms(step).values, atol=1e-4)


def test_the_second_eye_leaves_the_sky_and_other_cameras_alone():
    scene = block(perspective()[0])
    eye = SecondEye(find_projection([scene], aspect=ASPECT, reversed=False), 0.3)
    assert eye(SOLID, scene)
    assert eye(Pass(SOLID.viewport, depth_test=True, depth_range=(1, 1)), scene) is None
    assert eye(SOLID, block(perspective(near=2)[0])) is None
