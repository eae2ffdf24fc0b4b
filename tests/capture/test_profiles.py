import json
import os
import sys
import xml.etree.ElementTree as ET

import numpy as np
import pytest

from playdepth.capture import Profile, record
from playdepth.capture.profiles import minetest, supertuxkart, weather
from playdepth.datasets import open_dataset
from playdepth.datasets.checks import find_faults
from playdepth.geometry import Kind
from playdepth.runtime.errors import InputError

OWN_PROFILE = """
from playdepth.capture import Profile

def play(session):
    game = session.launch({command})
    while True:
        game.advance(0.5)
        session.shoot("room", mood="calm")

PROFILE = Profile("my room", play, licence="CC0", metres_per_unit=2)
"""
LOOK_AROUND = """
import json, os, socket, sys
places = [os.environ[name] for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")]
json.dump([places, [name for _, name in socket.if_nameindex()]], open(sys.argv[1], "w"))
os.execv(sys.argv[2], sys.argv[2:])
"""


def test_a_users_own_profile(room, tmp_path):
    profile = tmp_path / "my gäme.py"
    text = OWN_PROFILE.format(command=room("forward"))
    profile.write_text(text, encoding="utf-8-sig", newline="\r\n")
    record(str(profile), tmp_path / "frames", count=2)
    frames = open_dataset(tmp_path / "frames")
    assert (len(frames), frames.settings["licence"]) == (2, "CC0")
    assert (frames[0].kind, frames[0].meta) == (Kind.METRIC, {"mood": "calm"})
    assert frames[0].depth[60, 0] == pytest.approx(40, rel=1e-4)


def test_a_mistake_in_a_profile_is_named_by_its_line(room, tmp_path):
    profile = tmp_path / "game.py"
    profile.write_text(OWN_PROFILE.format(command="comand"))
    with pytest.raises(InputError, match=r"game.py, line 5: NameError"):
        record(str(profile), tmp_path / "frames")


def test_a_profile_plays_offline_in_a_scratch_home(room, tmp_path):
    def play(session):
        session.launch([sys.executable, "-c", LOOK_AROUND, tmp_path / "seen", *room("legacy")])
        session.wait_for_scene()

    report = record(Profile("room", play), tmp_path / "frames")
    places, interfaces = json.loads((tmp_path / "seen").read_text())
    assert all("playdepth-" in place and not os.path.exists(place) for place in places)  # noqa: PTH110
    if not report.offline:
        pytest.skip("this system allows no network namespace")
    assert "lo" in interfaces
    assert not [name for name in interfaces if name.startswith(("e", "w"))]


def level_heights(frame):
    """How high each near pixel lies that faces straight up."""
    upward = frame.normals[frame.normals[..., 1] < -0.8]
    up = np.median(upward, axis=0) if len(upward) else np.zeros(3)
    level = frame.normals @ up > 0.999
    return frame.camera.unproject(frame.depth)[level & (frame.depth < 25)] @ up


def test_minetest_relights_one_view_over_one_depth_map(needs, tmp_path):
    needs("Xvfb", "cc", "minetest")
    lights = [(weather.DUSK, "sunny"), (weather.NIGHT, "sunny"), (weather.NOON, "rainy")]

    def play(session):
        operator = minetest.Operator(session)
        site = operator.travel()

        def relit(hour, name):
            operator.set_light(hour, name)
            return session.relight(hour=hour, weather=name)

        # On a busy machine land still streams in, and a view that changes is rightly dropped.
        for _ in range(40):
            operator.set_light(weather.NOON, "sunny")
            operator.look_around()
            if not session.shoot(site, hour=weather.NOON, weather="sunny"):
                continue
            heights = level_heights(open_dataset(tmp_path)[-1])
            has_steps = len(heights) > 2000 and np.ptp(heights) > 0.9
            if has_steps and all(relit(*light) for light in lights):
                return

    profile = Profile("minetest", play, metres_per_unit=minetest.PROFILE.metres_per_unit)
    record(profile, tmp_path, size=(320, 180), stereo=True, headless=True, seed=2)
    noon, dusk, night, rain = frames = list(open_dataset(tmp_path)[-4:])
    assert len({frame.view for frame in frames}) == 1
    for frame in frames:
        np.testing.assert_array_equal(frame.depth, noon.depth)
        assert not find_faults(frame)
    assert noon.left.mean() > 1.1 * dusk.left.mean() > 1.5 * night.left.mean()
    assert np.abs(rain.left.astype(int) - noon.left).mean() > 0.05 * noon.left.mean()
    # The world is made of one-metre cubes, so its level faces lie whole metres apart.
    heights = level_heights(noon)
    assert np.ptp(heights) > 0.9
    assert abs(np.exp(2j * np.pi * heights).mean()) > 0.7


@pytest.mark.parametrize("game", ["openarena", "supertuxkart", "redeclipse"])
def test_a_large_game_plays_by_itself(needs, tmp_path, game):
    needs("Xvfb", "cc", game)
    record(game, tmp_path, count=2, size=(320, 200), stereo=True, headless=True)
    frames = list(open_dataset(tmp_path))
    assert len(frames) == 2
    for frame in frames:
        assert (frame.kind, frame.left.shape) == (Kind.SCALE, (200, 320, 3))
        assert 50 < frame.camera.fov < 110
        assert not find_faults(frame)


def test_restyling_a_track_leaves_the_installed_one_alone(tmp_path):
    track, original = tmp_path / "track", '<scene><sun fog="false"/><sky-box/><item/></scene>'
    track.mkdir()
    (track / "scene.xml").write_text(original)
    supertuxkart.restyle(track, tmp_path / "copy", hour=12, weather="foggy")
    scene = ET.parse(tmp_path / "copy/scene.xml").getroot()
    assert [element.tag for element in scene] == ["item", "sky-color", "sun"]
    assert scene.find("sun").get("fog") == "true"
    assert (track / "scene.xml").read_text() == original
