"""The weights that come with the package."""

import numpy as np
import pytest

import playdepth
from playdepth.models.modelfile import read_card, shipped
from playdepth.world.frames import render_frames
from playdepth.world.labels import Label
from playdepth.world.settings import Settings

NAMES = ("refined", "dino", "gfd", "coarse-refine")


def unseen(kind, count, **settings):
    settings = Settings(320, 240, seed=77, mix={kind: 1}, views=1, hours=(9, 15), **settings)
    return list(render_frames(settings, range(count)))


@pytest.fixture(scope="module")
def rooms():
    return unseen("rooms", 8)


def error_against_a_constant_map(model, samples):
    rows = playdepth.evaluate(model, samples).rows
    return rows["depth"].scores["AbsRel"] / rows["constant map"].scores["AbsRel"]


def test_they_are_small_and_saw_only_rendered_frames():
    sizes = [shipped(name).stat().st_size for name in NAMES]
    assert max(sizes) <= 8e6
    assert sum(sizes) <= 20e6
    for card in map(read_card, map(shipped, NAMES)):
        assert card.licence == "MIT"
        assert card.data
        for each in card.data:
            assert each["source"] in ("world", "capture")
            assert each["source"] == "world" or (each["game"] and each["licence"])
            licences = [name for art in each.get("art", ()) for name in art["licences"]]
            assert not [name for name in licences if "-NC" in name]


def test_gfd_reads_rooms(rooms):
    assert error_against_a_constant_map("gfd", rooms) < 0.8


def test_dino_reads_rooms(dino, rooms):
    assert error_against_a_constant_map(dino, rooms) < 0.5


def test_dino_finds_the_sky(dino):
    samples = unseen("nature", 3, stereo=False, weathers={"sunny": 1})
    found = np.isposinf([dino.predict(sample.left).depth for sample in samples])
    true = np.isposinf([sample.depth for sample in samples])
    assert np.sum(found & true) > 0.8 * np.sum(found | true) > 0


@pytest.mark.parametrize(
    ("name", "count", "absrel", "delta1"), [("nyu", 16, 0.1, 0.9), ("kitti2015", 4, 0.13, 0.84)]
)
def test_dino_on_real_images(name, count, absrel, delta1, dino, real_data):
    scores = playdepth.evaluate(dino, playdepth.open_dataset(real_data / name).spread(count)).scores
    assert scores["AbsRel"] < absrel
    assert scores["delta1"] > delta1


def test_refined_beats_sgm():
    rooms = unseen("rooms", 24)
    for room in rooms:  # any matcher measures what a mirror shows, and not its glass
        room.disparity[room.classes == Label.MIRROR] = np.nan
    refined, sgm = (playdepth.evaluate(name, rooms).scores for name in ("refined", "sgm"))
    assert refined["bad-2"] < 0.8 * sgm["bad-2"]


def test_refined_on_real_pairs(real_data):
    pairs = playdepth.open_dataset(real_data / "eth3d")
    assert playdepth.evaluate("refined", pairs).scores["bad-1"] < 4
