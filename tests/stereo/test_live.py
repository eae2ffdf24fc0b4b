"""A live stream: no frame waits for a repair, and which pixels are kept is steady."""

import threading
from concurrent.futures import Future
from itertools import pairwise

import cv2
import numpy as np
import pytest

import playdepth
from benchmarks.robustness import drifted
from playdepth.stereo.checks import live
from playdepth.stereo.models.sgm import Sgm
from tests.stereo.test_pipeline import PARALLEL, SGM, bad_share, codes, outcome, scene

LEFT, RIGHT, TRUTH = scene()
FAULTS = {"drift": (LEFT, drifted(RIGHT)), "swapped": (RIGHT, LEFT)}


class Counting(Sgm):
    matches = 0

    def match(self, left, right):
        self.matches += 1
        return super().match(left, right)


@pytest.fixture
def finish(monkeypatch):
    """Diagnoses wait until the test calls this. It returns how many there were."""
    waiting = []

    def postpone(work, urgent):
        waiting.append((work, Future()))
        return waiting[-1][1]

    def run_all():
        count = len(waiting)
        while waiting:
            work, future = waiting.pop()
            future.set_result(work())
        return count

    monkeypatch.setattr(live, "in_background", postpone)
    monkeypatch.setattr(live, "_PATIENCE", np.inf)
    return run_all


def started(model=SGM):
    stream = playdepth.Stream(model, PARALLEL)
    stream.predict(LEFT, RIGHT)
    return stream


def noisy(image, rng, strength=3):
    noise = rng.normal(0, strength, (*image.shape[:2], 1))
    return (image + noise).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("fault", FAULTS)
def test_frames_are_blind_until_their_repair_and_are_matched_once(fault, finish):
    stream = started(model := Counting())
    for _ in range(6):
        result = stream.predict(*FAULTS[fault])
        assert ("diagnosing" in codes(result), result.status) == (True, "blind")
        assert not result.measured.any()
    assert (model.matches, finish()) == (7, 1)
    model.matches = 0
    for _ in range(2):
        result = stream.predict(*FAULTS[fault])
        assert codes(result) == [fault]
        assert bad_share(result, TRUTH) < 0.08
    assert model.matches == 2

    for _ in range(3):
        assert not stream.predict(LEFT, RIGHT).measured.any()
    finish()
    assert outcome(stream.predict(LEFT, RIGHT)) == ([], "ok")


@pytest.mark.parametrize(("frames", "diagnoses"), [(2, 0), (4, 1)])
def test_a_glitch_costs_no_later_frame(frames, diagnoses, finish):
    stream = started()
    for _ in range(frames):
        stream.predict(*FAULTS["drift"])
    assert outcome(stream.predict(LEFT, RIGHT)) == ([], "ok")
    assert finish() == diagnoses
    assert outcome(stream.predict(LEFT, RIGHT)) == ([], "ok")


def test_an_overdue_diagnosis_begins_once_more_and_urgently(monkeypatch):
    calls, stream = [], started()
    monkeypatch.setattr(live, "in_background", lambda _, urgent: calls.append(urgent) or Future())
    monkeypatch.setattr(live, "_PATIENCE", 0)
    for _ in range(6):
        stream.predict(*FAULTS["drift"])
    assert calls == [False, True]


def test_darkness_needs_no_diagnosis(finish):
    rng, stream = np.random.default_rng(0), started()
    for _ in range(4):
        dark = (noisy(0 * LEFT + 12, rng, 5) for _ in range(2))
        assert outcome(stream.predict(*dark)) == (["blind"], "blind")
    assert finish() == 0
    assert outcome(stream.predict(LEFT, RIGHT)) == ([], "ok")


def test_a_repair_that_comes_too_late_is_not_adopted(finish):
    stream = started()
    for _ in range(3):
        stream.predict(*FAULTS["drift"])
    finish()
    assert not stream.predict(LEFT, RIGHT).measured.any()
    assert outcome(stream.predict(LEFT, RIGHT)) == ([], "ok")


def test_a_diagnosis_does_not_read_buffers_that_the_camera_reuses(finish):
    stream, buffers = started(), np.array(FAULTS["drift"])
    for _ in range(3):
        stream.predict(*buffers)
    buffers[:] = 0
    finish()
    assert codes(stream.predict(*FAULTS["drift"])) == ["drift"]


def test_only_a_first_frame_is_refused_with_an_error(finish):
    stream, unrelated = playdepth.Stream(SGM), scene(seed=1)[1]
    for _ in range(2):
        with pytest.raises(playdepth.InputError, match="nothing in common"):
            stream.predict(LEFT, unrelated)
    stream.predict(LEFT, RIGHT)
    assert outcome(stream.predict(LEFT, LEFT)) == (["refused"], "blind")
    for _ in range(3):
        stream.predict(LEFT, unrelated)
    finish()
    assert outcome(stream.predict(LEFT, unrelated)) == (["refused"], "blind")
    assert outcome(stream.predict(LEFT, RIGHT)) == ([], "ok")


def test_the_diagnosis_runs_on_another_thread():
    stream = started()
    for _ in range(3):
        stream.predict(*FAULTS["drift"])
    for thread in threading.enumerate():
        if thread.name.startswith("playdepth-background"):
            thread.join()
    assert codes(stream.predict(*FAULTS["drift"])) == ["drift"]


def test_a_still_camera_keeps_the_same_pixels_and_its_own_disparities():
    rng, stream = np.random.default_rng(0), playdepth.Stream(SGM, PARALLEL)
    pairs = [(noisy(LEFT // 4, rng), noisy(RIGHT // 4, rng)) for _ in range(12)]
    single = [SGM.predict(*pair, PARALLEL) for pair in pairs]
    steady = [stream.predict(*pair) for pair in pairs]
    before, after = (
        np.mean([a.trusted() != b.trusted() for a, b in pairwise(results)])
        for results in (single, steady)
    )
    assert before > 0.05
    assert after < before / 3
    np.testing.assert_array_equal(steady[-1].disparity, single[-1].disparity)


@pytest.mark.parametrize("change", ["obstacle", "blank", "noise"])
def test_what_changes_is_judged_by_its_own_frame(change):
    rng, stream = np.random.default_rng(0), started()
    for _ in range(3):
        stream.predict(noisy(LEFT, rng), noisy(RIGHT, rng))
    left, right = LEFT.copy(), RIGHT.copy()
    face = noisy(np.full((90, 90, 3), 128), rng, 1 if change == "blank" else 50)
    left[60:150, 130:220] = face
    right[60:150, 90:180] = cv2.flip(face, 0) if change == "noise" else face
    inside = np.s_[64:146, 134:216]
    own, steadied = SGM.predict(left, right, PARALLEL), stream.predict(left, right)
    assert own.trusted()[inside].mean() > 0.9 or change != "obstacle"
    np.testing.assert_array_equal(steadied.trusted()[inside], own.trusted()[inside])
