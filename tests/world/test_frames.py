from dataclasses import replace

import cv2
import numpy as np
import pytest

from playdepth.datasets.checks import find_faults
from playdepth.world.frames import render_frame, render_frames
from playdepth.world.labels import Label
from playdepth.world.settings import PRESETS, SCENE_KINDS, WEATHERS, Settings

SMALL = Settings(width=160, height=120, seed=3, hours=(10, 14))


@pytest.mark.parametrize("kind", SCENE_KINDS)
def test_each_kind_of_scene_gives_layers_that_agree(kind):
    frame = render_frame(replace(SMALL, mix={kind: 1}, disparity=(0.08, 0.12)), 0)
    assert not find_faults(frame)
    assert frame.meta["scene_kind"] == kind
    sky = np.isposinf(frame.depth)
    np.testing.assert_array_equal(sky, frame.classes == Label.SKY)
    np.testing.assert_allclose(np.linalg.norm(frame.normals[~sky], axis=1), 1, atol=1e-3)
    assert len(np.unique(frame.instances)) > 2

    y, x = np.indices(sky.shape, np.float32)
    seen = ~frame.occluded & ~sky

    def colour_error(shift):
        warped = cv2.remap(frame.right, x - frame.disparity + shift, y, cv2.INTER_LINEAR)
        return cv2.absdiff(warped, frame.left)[seen].mean()

    assert colour_error(0) < min(colour_error(-0.5), colour_error(0.5), 0.7 * colour_error(5))
    depth = cv2.remap(frame.right_depth, x - frame.disparity, y, cv2.INTER_NEAREST)
    assert np.median(np.abs(depth[seen] / frame.depth[seen] - 1)) < 0.003


def test_a_view_under_every_weather_has_one_depth_map():
    settings = replace(SMALL, mix={"street": 1}, lightings=len(WEATHERS), hours=None, stereo=False)
    frames = list(render_frames(settings, range(len(WEATHERS))))
    assert {frame.meta["weather"] for frame in frames} == set(WEATHERS)
    assert len({frame.view for frame in frames}) == 1
    for frame in frames[1:]:
        np.testing.assert_array_equal(frame.depth, frames[0].depth)
        assert cv2.absdiff(frame.left, frames[0].left).mean() > 3


def test_the_largest_disparity_is_spread_over_its_range():
    frames = render_frames(replace(SMALL, width=48, height=36, mix={"floating": 1}), range(40))
    shares = [frame.disparity.max() / 48 for frame in frames]
    assert 0.0199 < min(shares) < 0.05
    assert 0.18 < max(shares) < 0.2501


def test_a_sequence_moves_in_small_steps_with_one_rig():
    settings = replace(SMALL, width=64, height=48, mix={"street": 1}, sequence=True)
    frames = list(render_frames(settings, range(4)))
    steps = np.linalg.norm(np.diff([frame.pose[:3, 3] for frame in frames], axis=0), axis=1)
    assert ((steps > 0) & (steps < 0.2)).all()
    assert len({(frame.rig.baseline, frame.camera.fx, frame.meta["hour"]) for frame in frames}) == 1


def test_a_frame_does_not_depend_on_those_before_it():
    *_, after_others = render_frames(SMALL, range(2, 6))
    np.testing.assert_array_equal(render_frame(SMALL, 5).right, after_others.right)


def test_camera_effects_change_colour_and_leave_the_truth():
    clean, shot = (render_frame(replace(SMALL, effects=on), 0) for on in (False, True))
    assert (clean.left != shot.left).mean() > 0.5
    np.testing.assert_array_equal(clean.disparity, shot.disparity)


def test_the_street_set_has_the_reports_split_and_one_rig():
    preset = PRESETS["streets"]
    assert preset.splits == {"train": 200, "validation": 15, "test": 23}
    first, second = render_frames(replace(preset.settings, width=48, height=36), range(2))
    assert first.scene != second.scene
    assert (first.rig.baseline, first.camera.fx) == (second.rig.baseline, second.camera.fx)


@pytest.mark.parametrize("kind", ["living", "street"])
def test_a_robots_camera_stands_at_its_height_and_pitch(kind):
    settings = replace(
        SMALL, mix={kind: 1}, stereo=False, camera_height=(0.4, 0.4), pitch=(-15, -15)
    )
    for frame in render_frames(replace(settings, width=64, height=48), range(3)):
        ground = np.isin(frame.classes, (Label.FLOOR, Label.ROAD))
        drops = frame.camera.unproject(frame.depth)[ground] @ -frame.pose[1, :3]
        assert np.median(drops) == pytest.approx(0.4, abs=0.01)
        assert np.degrees(np.arcsin(frame.pose[1, 2])) == pytest.approx(-15)
