"""The study's probes give the known answer for models whose behaviour is known."""

from dataclasses import replace

import numpy as np
import pytest

import playdepth
from benchmarks.study.arms import ARMS, recipe_for
from benchmarks.study.mono_probes import brightness_leak, ripple
from benchmarks.study.stereo_probes import random_dot_step
from playdepth import Kind, Sample
from playdepth.mono.pipeline import Estimate, MonoEstimator
from playdepth.training.tasks import make_task
from tests.datasets.made import boxes

WALL = Sample(np.full((96, 128, 3), 100, np.uint8), depth=np.full((96, 128), 3, np.float32))


class Formula(MonoEstimator):
    name, kind = "formula", Kind.SCALE

    def __init__(self, log_depth):
        self.log_depth = log_depth

    def estimate(self, image, camera):
        return Estimate(np.exp(self.log_depth(image[..., 0] / np.float32(255))))


def test_the_leak_is_local_brightness_and_not_a_change_of_scale():
    assert brightness_leak(Formula(lambda grey: 0.1 * grey), WALL) == pytest.approx(7, abs=0.1)
    overall = Formula(lambda grey: np.full_like(grey, grey.mean()))
    assert brightness_leak(overall, WALL) == pytest.approx(0, abs=1e-3)


def test_ripple_sees_a_checkerboard_and_not_a_slope():
    y, x = np.indices((96, 128), np.float32)
    wall = replace(WALL, left=boxes(height=96, width=128).left)
    assert ripple(Formula(lambda _: 0.01 * ((x + y) % 2)), wall) == pytest.approx(4, abs=0.01)
    assert ripple(Formula(lambda _: 0.01 * x), wall) < 0.05


def test_a_matcher_finds_the_whole_step_in_random_dots():
    matcher = playdepth.load("ssd", checks=False, min_disparity=0, max_disparity=31)
    assert random_dot_step(matcher, 160, 96) == pytest.approx(100, abs=3)


def test_the_single_image_arms_are_of_one_size(tmp_path):
    recipes = [recipe_for(arm, tmp_path, 1) for arm in ARMS.values() if arm.data != "streets"]
    networks = [make_task(recipe.model, recipe.options).network() for recipe in recipes]
    sizes = [sum(weight.numel() for weight in network.parameters()) for network in networks]
    assert max(sizes) < 1.25 * min(sizes)
