import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playdepth import Camera
from playdepth.views import moves
from playdepth.views.synthesis import Move, Synthesiser
from tests import box_scene
from tests.box_scene import BASELINE, BOX_AREA, CAMERA, HEIGHT, WIDTH

RED, BLUE = (200, 0, 0), (0, 0, 200)


def red_box_on_blue():
    image = np.full((HEIGHT, WIDTH, 3), BLUE, np.uint8)
    image[BOX_AREA] = RED
    return image, 1 / box_scene.exact().depth


def bounds_of_red(view):
    rows, columns = np.nonzero(view[..., 0] > view[..., 2])
    return columns.min(), columns.max(), rows.min(), rows.max()


def test_the_right_view_is_the_other_cameras_where_both_see():
    view, right = box_scene.exact().view(right=BASELINE), box_scene.pair()[1]
    both = np.ones((HEIGHT, WIDTH), bool)
    both[40:80, 100:105] = both[:, -5:] = False
    assert 10 * np.log10(255**2 / np.mean((view[both] - right[both].astype(float)) ** 2)) > 33


@pytest.mark.parametrize(
    ("move", "bounds"),
    [
        (Move(0.2), (40, 89, 40, 79)),
        (Move(-0.2, 0.1), (80, 129, 30, 69)),
        (Move(0.2, pivot=0.25), (50, 99, 40, 79)),
        (Move(forward=1), (40, 139, 20, 99)),
    ],
)
def test_a_box_moves_as_perspective_says_and_uncovers_only_wall(move, bounds):
    view = Synthesiser(*red_box_on_blue(), CAMERA).view(move)
    left, right, top, bottom = found = bounds_of_red(view)
    assert found == pytest.approx(bounds, abs=1)
    view[top - 2 : bottom + 3, left - 2 : right + 3] = BLUE
    assert (view == BLUE).all()


def test_a_fringe_that_the_depth_missed_leaves_no_ghost():
    image, nearness = red_box_on_blue()
    image[40:80, 110] = 100, 0, 100
    assert (Synthesiser(image, nearness, CAMERA).view(Move(0.2))[:, 93:] == BLUE).all()


@given(
    st.integers(1, 30), st.integers(1, 30), st.tuples(*[st.floats(-3, 3)] * 3), st.integers(0, 9)
)
def test_no_depth_or_move_leaves_a_hole(height, width, step, seed):
    values = np.array([np.nan, 0, 0.3, 1, 5], np.float32)[: 1 + seed]
    nearness = np.random.default_rng(seed).choice(values, (height, width))
    image = np.full((height, width, 3), 90, np.uint8)
    view = Synthesiser(image, nearness, Camera.from_fov(60, width, height)).view(Move(*step))
    assert (view == 90).all()


@pytest.mark.parametrize("motion", ["orbit", "sway", "dolly"])
def test_a_loop_closes_without_a_jump(motion):
    frames = np.array(list(moves.parallax_frames(box_scene.exact(), motion, 1, 1)), float)
    changes = np.abs(frames - np.roll(frames, 1, axis=0)).mean(axis=(1, 2, 3))
    assert 0 < changes[0] < 1.2 * changes[1:].max()
    assert np.abs(frames[0] - frames[10]).mean() > 3


def test_a_flat_picture_stays_flat_in_stereo():
    image = box_scene.pair()[0]
    nearness = np.random.default_rng(0).normal(1, 1e-3, (HEIGHT, WIDTH)).astype(np.float32)
    move = moves.right_eye(CAMERA, moves.depth_span(nearness))
    assert np.ptp(nearness) * CAMERA.fx * move.right < 0.2
    sky = np.zeros_like(nearness)
    assert (moves.right_view(image, sky, CAMERA, moves.depth_span(sky)) == image).all()


def test_an_anaglyph_gives_red_to_the_left_eye():
    white, black = np.full((1, 1, 3), 255, np.uint8), np.zeros((1, 1, 3), np.uint8)
    assert moves.anaglyph(white, black).tolist() == [[[255, 0, 0]]]
    assert moves.anaglyph(black, white).tolist() == [[[0, 255, 255]]]
