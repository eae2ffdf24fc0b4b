"""A Vulkan program of known geometry, on Mesa's software device and under the validation layer."""

import re
from pathlib import Path

import numpy as np
import pytest

from playdepth.capture import Profile, record
from playdepth.capture.game import FROZEN
from playdepth.capture.wire import Mode, Readback
from playdepth.datasets import open_dataset
from playdepth.runtime.errors import PlaydepthError
from tests.capture.programs.vulkan_room import build_vulkan_room

SYSTEM = Path("/usr/share/vulkan")
VALIDATION = "VK_LAYER_KHRONOS_validation"


@pytest.fixture(scope="session")
def program(needs, tmp_path_factory):
    needs("Xvfb", "cc", "glslangValidator")
    for part in ("registry/vk.xml", "icd.d/lvp_icd*", "explicit_layer.d/*khronos_validation*"):
        if not any(SYSTEM.glob(part)):
            pytest.skip("needs libvulkan-dev, mesa-vulkan-drivers and vulkan-validationlayers")
    return build_vulkan_room(tmp_path_factory.mktemp("vulkan"))


@pytest.fixture
def vulkan_room(program, monkeypatch):
    """Gives the command line of programs/room_vulkan.c, which will run on a virtual display."""
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("VK_ICD_FILENAMES", ":".join(map(str, SYSTEM.glob("icd.d/lvp_icd*"))))
    return lambda words: [program, *words.split()]


@pytest.fixture
def validated(vulkan_room, tmp_path_factory):
    """Like `vulkan_room`. Afterwards, the validation layer must have had nothing to say."""
    log = tmp_path_factory.mktemp("validation") / "log"
    settings = [
        f"VK_INSTANCE_LAYERS={VALIDATION}",
        "VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
        "VK_LOADER_DEBUG=layer",
    ]
    yield lambda words: ["env", *settings, "sh", "-c", '"$@" >"$0" 2>&1', log, *vulkan_room(words)]
    text = log.read_text()
    assert not re.findall(r"Validation (?:Error|Warning).*", text)
    chain = text.partition("vkCreateDevice layer callstack")[2]
    assert chain.index("VK_LAYER_PLAYDEPTH") < chain.index(VALIDATION), "it does not see our calls"


def check_camera(sample):
    height, width = sample.depth.shape
    expected = width / 2 - 0.5, 0.45 * height - 0.5
    assert (sample.camera.cx, sample.camera.cy) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "words",
    [
        "discarded",
        "d24 flipped block secondary",
        "d16 block replayed",
        "reversed block staged replayed secondary subpasses",
        "opengl offscreen imageless",
        "offscreen turned",
        "dynamic flipped offscreen textured",
        "dynamic reversed flipped discarded block pushed",
        "dynamic suspended secondary d24 block replayed",
        "samples discarded d24 block",
        "samples dynamic reversed",
    ],
)
def test_depth_is_exact_and_the_hud_is_gone(validated, check_room, check_right, tmp_path, words):
    report = record(validated(f"{words} by-clock frames=10"), tmp_path, stereo=True, baseline=0.5)
    assert report.added == {"scale": 1}
    sample = open_dataset(tmp_path)[0]
    check_camera(sample)
    check_room(sample, mixed_pixels=2.5 / 180 if "samples" in words else 0)
    check_right(sample)


@pytest.mark.parametrize("words", ["subpasses discarded", "samples", "dynamic samples suspended"])
def test_a_pause_for_a_copy_leaves_the_players_picture_alone(validated, tmp_path, words):
    def play(session):
        game = session.launch(validated(f"{words} by-clock"))
        scene = game.analyse(frame := game.frame(Mode.DESCRIBE, FROZEN))
        last = sum(each.size == scene.depth.size for each in frame.passes) - 1
        pictures = []
        for depth in (-1, 0):  # the second is copied between the floor and the wall
            game._readback = Readback(scene.depth.size, depth, last)
            pictures.append(game.frame(Mode.DESCRIBE, FROZEN).colour[1])
        assert (pictures[0] == (255, 0, 255, 255)).all(2).any(), "the HUD is missing"
        np.testing.assert_array_equal(*pictures)

    record(Profile("room", play), tmp_path)


def test_direct3d_11_through_vulkan(vulkan_room, direct3d_room, check_room, check_right, tmp_path):
    # Wine 8 forgets a clear inside a Vulkan render pass, so the HUD turns the depth test off.
    command = ["env", "WINE_D3D_CONFIG=csmt=0,renderer=vulkan", *direct3d_room, "11-flat"]

    def play(session):
        game = session.launch(command)
        session.wait_for_scene(every=0.05)
        assert game.analyse(game.frame(Mode.DESCRIBE, None)).main.top_first, "this is OpenGL"
        session.shoot("room")

    record(Profile("room", play), tmp_path, stereo=True, baseline=0.5)
    sample = open_dataset(tmp_path)[0]
    check_room(sample)
    check_right(sample)


def board_places(folder):
    """Where the camera stood in each frame, in the steps of 0.31 that it takes."""
    places = []
    for sample in open_dataset(folder):
        edge = np.nonzero(sample.depth[round(sample.camera.cy)] < 6)[0].max() + 0.5
        places.append(round((1 - 5 * (edge - sample.camera.cx) / sample.camera.fx) / 0.31))
    return places


def test_each_frame_in_flight_keeps_its_own_pixels(validated, check_room, tmp_path):
    record(validated("block replayed frames=12"), tmp_path, interval=0)
    # The first frame opens the channel, and the second shows which passes to read.
    assert board_places(tmp_path) == list(range(2, 12))
    for sample in open_dataset(tmp_path):
        check_room(sample)


def test_a_crash_costs_no_frame(vulkan_room, tmp_path):
    with pytest.raises(PlaydepthError, match=r"crashed \(SIGABRT\)"):
        record(vulkan_room("frames=8 crash"), tmp_path, interval=0)
    assert board_places(tmp_path) == list(range(2, 8))


def test_a_resize_costs_no_earlier_frame(validated, check_room, tmp_path):
    record(validated("frames=20 resize"), tmp_path, interval=0, checks=False)
    assert board_places(tmp_path)[:8] == list(range(2, 10))
    samples = list(open_dataset(tmp_path))
    assert (samples[0].depth.shape, samples[-1].depth.shape) == ((180, 320), (160, 240))
    check_room(samples[-1])


def test_a_lost_device_costs_no_earlier_frame(vulkan_room, tmp_path, monkeypatch):
    monkeypatch.setenv("MESA_VK_MAX_TIMEOUT", "2000")
    record(vulkan_room("frames=12 lose"), tmp_path, interval=0)
    places = board_places(tmp_path)
    assert places[:4] == [2, 3, 4, 5]
    assert places[-1] == 11, "the new device is not captured"


def test_the_clock_steps_with_drawing_skipped(validated, tmp_path):
    def play(session):
        game = session.launch(validated("by-clock"))
        for seconds in (0.001, 3):
            game.advance(seconds, step=seconds / 3)
            session.shoot("room")

    record(Profile("room", play), tmp_path)
    before, after = board_places(tmp_path)
    assert after - before == 3


@pytest.mark.parametrize("too_old", [False, True], ids=["missing", "too old"])
def test_only_vulkan_games_need_the_headers(room, vulkan_room, tmp_path, monkeypatch, too_old):
    if too_old:
        (registry := tmp_path / "share/vulkan/registry").mkdir(parents=True)
        (registry / "vk.xml").write_text("<registry/>")
    monkeypatch.setenv("VULKAN_SDK", str(tmp_path))
    assert record(room("legacy"), tmp_path / "opengl", count=1).frames == 1
    with pytest.raises(PlaydepthError, match="apt install libvulkan-dev"):
        record(vulkan_room("frames=3"), tmp_path / "vulkan")
