"""Greys, mattes, synthesised views and the user's own depth, from the command line."""

import json

import av
import numpy as np
import PIL.Image
import pytest
import trimesh

from playdepth import Prediction
from playdepth.formats.images import read_image
from tests import box_scene
from tests.box_scene import BOX_AREA, HEIGHT, METRES, WIDTH

ON_BOX, ON_WALL = (60, 80), (100, 20)


@pytest.fixture
def mono(tmp_path, monkeypatch, capfd):
    """Runs on the box scene's photo and its true depth."""
    monkeypatch.chdir(tmp_path)
    box_scene.write(tmp_path / "a.png", box_scene.pair()[0])
    np.save("map.npy", box_scene.exact().depth)

    def run(line, depth="map.npy"):
        return box_scene.run(capfd, "mono", "a.png", "-o", ".", "--depth", depth, *line.split())

    return run


def pixels(path):
    return np.array(PIL.Image.open(path))


def frames(path):
    with av.open(str(path)) as file:
        return [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]


def test_a_photo_becomes_a_pair_an_anaglyph_and_a_clip(mono):
    layers = "--save stereo.jpg --save anaglyph.png --save parallax.mp4"
    assert mono(f"{layers} --fov 43.6 --eye-distance 0.1 --seconds 0.5").status == 0
    pair = np.hstack(box_scene.pair()).astype(int)
    assert np.abs(read_image("a.stereo.jpg") - pair).mean() < 12
    assert pixels("a.anaglyph.png").shape == (HEIGHT, WIDTH, 3)
    assert np.shape(frames("a.parallax.mp4")) == (15, HEIGHT, WIDTH, 3)


def test_info_records_the_assumed_camera_and_what_was_invented(mono, tmp_path):
    assert mono("--save info.json --save mesh.glb --triangles 2000").status == 0
    info = json.loads((tmp_path / "a.info.json").read_text())
    assert info["camera_assumed"]
    assert info["camera"]["fx"] == pytest.approx(80 / np.tan(np.radians(32.5)))
    assert [note["code"] for note in info["notes"]].count("assumed-fov") == 1
    assert "filled-mesh" in [note["code"] for note in info["notes"]]
    assert 1500 < len(trimesh.load("a.mesh.glb", force="mesh").faces) <= 2000


@pytest.mark.parametrize(
    ("options", "layer", "box", "wall"),
    [
        ("", "inverse", 3 / 7, 1 / 7),
        ("--tone linear", "grey", 6 / 7, 4 / 7),
        ("--tone inverse", "grey", 3 / 7, 1 / 7),
    ],
)
def test_near_and_far_fix_the_greys(mono, options, layer, box, wall):
    assert mono(f"--save {layer}.png --near 1 --far 8 {options}").status == 0
    levels = pixels(f"a.{layer}.png") / 65535
    assert (levels[ON_BOX], levels[ON_WALL]) == pytest.approx((box, wall), abs=1e-4)


def test_grey_uses_the_range_and_reads_back_and_the_sky_has_a_matte(mono):
    depth = np.tile(np.linspace(1, 20, WIDTH, dtype=np.float32), (HEIGHT, 1))
    depth[:10] = np.inf
    np.save("map.npy", depth)
    assert mono("--save grey.png --save inverse.png --save sky.png").status == 0
    assert np.mean(pixels("a.inverse.png") < 2**14) > 0.8
    quarters = np.bincount(pixels("a.grey.png")[10:].ravel() // 2**14) / (110 * WIDTH)
    assert quarters == pytest.approx([0.25] * 4, abs=0.03)
    np.testing.assert_array_equal(pixels("a.sky.png"), 255 * np.isinf(depth))
    for layer, known in ("inverse", np.s_[:]), ("grey", np.s_[10:]):
        assert mono("--save depth.npy", f"a.{layer}.png").status == 0
        np.testing.assert_allclose(np.load("a.depth.npy")[known], depth[known], rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "wall", "box", "dtype", "options", "kind"),
    [
        ("m.png", 4000, 2000, np.uint16, "", "metric"),
        ("m.png", 0, 65534, np.uint16, "", "affine-inverse"),
        ("m.png", 20 * 257, 65535, np.uint16, "", "affine-inverse"),
        ("m.png", 20, 255, np.uint8, "", "affine-inverse"),
        ("m.png", 255, 20, np.uint8, "--depth-is relative", "ordinal"),
        ("m.tif", 4, 2, np.float32, "--depth-is metres", "metric"),
        ("m_disp.tif", -5, 10, np.float32, "", "affine-inverse"),
    ],
)
def test_another_tools_map_is_read_the_right_way_round(mono, name, wall, box, dtype, options, kind):
    values = np.full((HEIGHT, WIDTH), wall, dtype)
    values[BOX_AREA] = box
    PIL.Image.fromarray(values[::2, ::2]).save(name)
    ran = mono(f"--save depth.npy --json {options}", name)
    assert json.loads(ran.out)["results"][0]["kind"] == kind
    depth = np.load("a.depth.npy")
    assert depth[ON_BOX] < 0.51 * depth[ON_WALL] < np.inf
    assert kind != "metric" or depth[ON_BOX] == pytest.approx(2)


@pytest.mark.parametrize(
    ("options", "depth", "words"),
    [
        ("--save depth.npy --triangles 500", "map.npy", "--triangles has no effect"),
        ("--tone linear", "map.npy", "--tone has no effect"),
        ("--save stereo.jpg --seconds 2", "map.npy", "--seconds has no effect"),
        ("--save stereo.mp4", "map.npy", "no effect on single images"),
        ("--model gfd", "map.npy", "--model has no effect"),
        ("--near 3 --far 2", "map.npy", "less than --far"),
        ("--near nan", "map.npy", "--near must be"),
        ("--triangles 5", "map.npy", "100 triangles"),
        ("", "a.png", "colour picture"),
        ("", "tall.npy", "same shape"),
        ("", "none.npy", "does not exist"),
    ],
)
def test_what_cannot_work_is_refused(mono, tmp_path, options, depth, words):
    np.save("tall.npy", np.ones((WIDTH, HEIGHT)))
    ran = mono(options, depth)
    assert ran.status == 1
    assert words in ran.err
    assert not list(tmp_path.glob("a.*.*"))


def test_a_folder_of_photos_takes_a_folder_of_maps(tmp_path, capfd):
    (tmp_path / "maps").mkdir()
    for name, depth in ("a", 2), ("b", 3):
        box_scene.write(tmp_path / "in" / f"{name}.png", box_scene.pair()[0])
        np.save(tmp_path / "maps" / f"{name}.npy", np.full((HEIGHT, WIDTH), depth, np.float32))
    options = "--depth", tmp_path / "maps", "--save", "depth.npy", "-o", tmp_path
    assert box_scene.run(capfd, "mono", tmp_path / "in", *options).status == 0
    assert [np.load(tmp_path / f"{name}.depth.npy").mean() for name in "ab"] == [2, 3]


def test_a_file_name_chooses_its_layer(tmp_path):
    result = Prediction.from_depth(box_scene.pair()[0], box_scene.exact().depth, "scale")
    (path,) = result.save(tmp_path / "b.stereo.jpg", strength=2)
    assert read_image(path).shape == (HEIGHT, 2 * WIDTH, 3)


def test_a_video_becomes_stereo_with_its_sound_and_grey_with_one_range(tmp_path, capfd):
    with av.open(str(video := tmp_path / "v.mp4"), "w") as file:
        pictures = file.add_stream("h264", 10, {"crf": "5"}, width=2 * WIDTH, height=HEIGHT)
        sound = file.add_stream("aac", 8000, layout="mono")
        for box in 10, 10, 11, 12, 13, 14:
            pair = np.hstack(box_scene.pair(box=box))
            file.mux(pictures.encode(av.VideoFrame.from_ndarray(pair)))
        hum = av.AudioFrame.from_ndarray(np.ones((1, 4800), np.float32) / 9, "fltp", "mono")
        hum.sample_rate, hum.pts = 8000, 0
        file.mux([*pictures.encode(), *sound.encode(hum), *sound.encode()])
    layers = "--save", "stereo.mp4", "--save", "grey.mp4", "--model", "sgm", "--no-smooth"
    ran = box_scene.run(capfd, "stereo", video, *METRES, *layers, "--near", 1, "-o", tmp_path)
    assert ran.status == 0, ran.err
    assert np.shape(frames(tmp_path / "v.stereo.mp4")) == (6, HEIGHT, 2 * WIDTH, 3)
    with av.open(str(tmp_path / "v.stereo.mp4")) as file:
        assert sum(frame.samples for frame in file.decode(audio=0)) >= 4800
    greys = np.array(frames(tmp_path / "v.grey.mp4"), int)
    assert np.ptp(greys, axis=-1).max() <= 1
    assert greys[0][ON_WALL][0] < greys[0][ON_BOX][0] < greys[-1][ON_BOX][0] < 255
    ran = box_scene.run(capfd, "stereo", video, "--save", "parallax.mp4")
    assert "no effect on video" in ran.err
