from dataclasses import replace

import numpy as np
import pytest

from playdepth import open_dataset
from playdepth.datasets.checks import find_faults, occlusion
from playdepth.datasets.duplicates import SeenFrames, signature
from tests.datasets.made import boxes


def codes(sample):
    return [note.code for note in find_faults(sample)]


@pytest.mark.parametrize("seed", range(5))
def test_a_sound_frame_has_no_fault_even_at_night_or_unequally_exposed(seed):
    sample = boxes(seed)
    assert codes(sample) == []
    assert codes(replace(sample, right=sample.right // 2)) == []
    assert codes(replace(sample, left=sample.left // 60, right=sample.right // 60)) == []


@pytest.mark.parametrize("value", [np.nan, np.inf, 0, 3])
def test_empty_depth(value):
    assert codes(boxes(depth=np.full((144, 192), value, np.float32))) == ["empty-depth"]


@pytest.mark.parametrize("spoil", [np.flipud, np.fliplr, lambda z: np.roll(z, (6, 6), (0, 1))])
def test_depth_that_is_flipped_or_lags(spoil):
    spoilt = [replace(each, right=None, depth=spoil(each.depth)) for each in map(boxes, range(10))]
    # A few flipped edges land on true ones by chance.
    assert [codes(sample) for sample in spoilt].count(["edges-disagree"]) >= 7


def test_views_that_do_not_warp():
    sample = boxes()
    assert codes(replace(sample, right=sample.left)) == ["no-warp"]
    assert codes(replace(sample, right=boxes(1).right)) == ["no-warp"]
    assert codes(replace(sample, right=np.roll(sample.right, 3, axis=0))) == ["no-warp"]
    assert codes(replace(sample, disparity=sample.disparity * 2)) == ["no-warp"]


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (3, 400), (400, 3)])
def test_tiny_frames_are_checked_without_error(shape):
    image = np.zeros((*shape, 3), np.uint8)
    depth = np.random.default_rng(0).uniform(1, 9, shape).astype(np.float32)
    sample = boxes(left=image, right=image, depth=depth, disparity=1 / depth)
    assert set(codes(sample)) <= {"empty-depth"}
    assert signature(sample).thumbnail.shape == (2, 12, 16)


def test_real_frames_pass_and_fail_when_their_depth_is_flipped(real_data):
    for sample in open_dataset(real_data / "middlebury/MiddEval3")[:3]:
        assert codes(sample) == []
        assert codes(replace(sample, right=None, depth=sample.depth[:, ::-1])) == ["edges-disagree"]


def test_occlusion_is_the_strip_left_of_a_near_thing_and_the_left_border():
    left, right = np.ones((2, 1, 12), np.float32)
    left[0, 7:10] = right[0, 3:6] = 4
    assert np.flatnonzero(occlusion(left, right)).tolist() == [0, 4, 5, 6]


def test_near_duplicates_are_found_among_many_but_relit_copies_pass():
    seen = SeenFrames()
    samples = [boxes(seed, view=f"v{seed}") for seed in range(30)]
    assert not any(seen.add(sample.view, signature(sample)) for sample in samples)
    for sample in samples:
        brighter = replace(
            sample, left=np.minimum(sample.left, 250) + 5, depth=sample.depth * 1.015
        )
        assert seen.add("relit", signature(brighter)) is None
        assert seen.add("again", signature(replace(brighter, view="new"))) in (sample.view, "relit")
        assert seen.add("copy", signature(sample)) == sample.view
