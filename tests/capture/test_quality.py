from dataclasses import replace

import numpy as np
import pytest

from playdepth.capture.quality import Drop, dullness, flaw, same_geometry, views_agree
from playdepth.core.sample import Sample

_BLOCKS = np.random.default_rng(0).integers(1, 9, (9, 16)).repeat(20, 0).repeat(20, 1)
GOOD = Sample(np.dstack([_BLOCKS * 30] * 3).astype(np.uint8), depth=_BLOCKS.astype(np.float32))
WALL = np.linspace(2, 2.5, 320, dtype=np.float32) + np.zeros((180, 1), np.float32)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({}, None),
        ({"depth": GOOD.depth * np.inf}, Drop.EMPTY),
        ({"depth": WALL}, Drop.CLOSE_UP),
        ({"depth": np.roll(GOOD.depth, (7, 7), (0, 1))}, Drop.EDGES),
        ({"left": GOOD.left // 32}, Drop.DARK),
    ],
)
def test_flaws(changes, reason):
    assert flaw(replace(GOOD, **changes)) == reason


def test_profiles_ask_for_more():
    dim = replace(GOOD, left=GOOD.left // 6)
    assert (dullness(GOOD), dullness(dim), flaw(dim)) == (None, Drop.DARK, None)
    assert dullness(replace(GOOD, depth=WALL**6)) == Drop.DULL


def test_only_rain_may_come_between_relit_views():
    nearer, farther = (
        replace(GOOD, depth=GOOD.depth * np.where(_BLOCKS == 3, k, 1)) for k in (0.5, 2)
    )
    assert same_geometry(GOOD, GOOD)
    assert not same_geometry(GOOD, nearer)
    assert same_geometry(GOOD, nearer, particles=True)
    assert not same_geometry(GOOD, farther, particles=True)


def test_what_leaves_the_frame_does_not_count_against_a_pair():
    disparity = np.full((4, 100), 30, np.float32)
    outside = np.arange(100) < disparity
    assert views_agree(disparity, outside)
    assert not views_agree(disparity, outside | (np.arange(100) > 80))
