import cv2
import numpy as np
import pytest

from playdepth.mono.upsampling import upsample_depth

SMALL, LARGE = (40, 30), (333, 250)


def _shrunk(values):
    return cv2.resize(values, SMALL, interpolation=cv2.INTER_AREA)


def _disc():
    y, x = np.mgrid[: LARGE[1], : LARGE[0]]
    inside = np.hypot(x - 160, y - 120) < 77
    return inside, np.where(inside[..., None], [200, 60, 40], [60, 90, 160]).astype(np.uint8)


def test_a_soft_edge_becomes_a_step_on_the_photos_outline():
    inside, photo = _disc()
    log_depth = _shrunk(np.where(inside, 0, 1).astype(np.float32))
    sharp, plain = (
        np.log(upsample_depth(log_depth, _shrunk(photo), photo, snap=snap))
        for snap in (True, False)
    )
    assert (np.abs(sharp - ~inside) > 0.2).mean() < 0.002
    assert (np.abs(plain - ~inside) > 0.2).mean() > 0.03


def test_the_sky_ends_on_the_outline_and_leaves_no_fringe():
    inside, photo = _disc()
    log_depth = np.where(_shrunk(inside.astype(np.float32)) > 0.5, 0.5, np.inf).astype(np.float32)
    for snap, misplaced in [(True, 0.001), (False, 0.02)]:
        depth = upsample_depth(log_depth, _shrunk(photo), photo, snap=snap)
        assert (np.isposinf(depth) == inside).mean() < misplaced
        np.testing.assert_allclose(depth[~np.isposinf(depth)], np.exp(0.5), rtol=1e-5)


@pytest.mark.parametrize("slope", [0.0, 0.01, 0.2])
def test_texture_does_not_print_into_a_slope(slope):
    photo = np.random.default_rng(0).integers(0, 256, (*LARGE[::-1], 3), dtype=np.uint8)
    log_depth = np.tile(slope * np.arange(SMALL[0], dtype=np.float32), (SMALL[1], 1))
    depth = upsample_depth(log_depth, _shrunk(photo), photo)
    np.testing.assert_allclose(depth, cv2.resize(np.exp(log_depth), LARGE), rtol=1e-6)


@pytest.mark.parametrize("size", [(1, 1), (7, 200), (90, 61)])
def test_values_stay_within_the_inputs_on_any_number_of_threads(size):
    rng = np.random.default_rng(1)
    photo = rng.integers(0, 256, (*size[::-1], 3), dtype=np.uint8)
    log_depth = rng.normal(size=SMALL[::-1]).clip(-2, 2).astype(np.float32)
    log_depth[rng.random(log_depth.shape) < 0.1] = np.inf
    one, two = (upsample_depth(log_depth, _shrunk(photo), photo, threads=n) for n in (1, 2))
    np.testing.assert_array_equal(one, two)
    assert (np.isposinf(one) | (np.abs(np.log(one)) < 2.001)).all()
