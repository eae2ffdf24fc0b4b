import json
import shutil
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest

from playdepth.capture.importers.run import import_dumps
from playdepth.datasets import open_dataset
from playdepth.formats.images import write_image
from playdepth.formats.maps import write_exr
from playdepth.geometry import Camera, Kind
from playdepth.runtime.errors import InputError

NEAR, FAR = 0.3, 500.0
CAMERA = Camera.from_fov(90, 96, 48)
_DOWN = (np.arange(48)[:, None] - CAMERA.cy) / CAMERA.fy + np.zeros(96)
DEPTH = np.where(_DOWN > 0.05, 1.5 / _DOWN, np.where(_DOWN > -0.3, 30, np.inf))
"""A floor, a wall and sky."""
STORED = np.minimum(1, FAR / (FAR - NEAR) * (1 - NEAR / DEPTH))
RAY_LENGTHS = np.linalg.norm(CAMERA.unproject(np.ones((48, 96), np.float32)), axis=2)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "dümp s").mkdir()
    return tmp_path / "dümp s"


def picture(path, level=100):
    path.parent.mkdir(exist_ok=True)
    PIL.Image.new("RGB", (96, 48), (level, 0, 0)).save(path)


def airsim_pfm(path, values):
    path.write_bytes(b"Pf\n96 48\n-1.000000\n" + values.astype("<f4").tobytes())  # top row first


def imported(name, source, **hints):
    import_dumps(name, source, source.parent / "out", **hints)
    return open_dataset(source.parent / "out")


def assert_true_depth(sample):
    assert sample.kind == Kind.METRIC
    np.testing.assert_allclose(sample.depth, DEPTH, rtol=2e-4)


@pytest.mark.parametrize("backwards", [False, True])
def test_a_raw_buffer_in_either_direction(source, backwards):
    picture(source / "a.PNG")
    np.save(source / "a_depth.npy", 1 - STORED if backwards else STORED)
    sample = imported("raw", source, near=NEAR, far=FAR, fov=90)[0]
    assert_true_depth(sample)
    np.testing.assert_allclose(sample.normals[40, 20], (0, -1, 0), atol=0.01)


def test_padded_bottom_up_rows_of_depth_and_stencil(source):
    picture(source / "color.bmp")
    rows = np.full((48, 2 * 96 + 32), 7, "<f4")
    rows[:, : 2 * 96 : 2] = STORED[::-1]
    rows.tofile(source / "depth.raw")
    assert_true_depth(imported("raw", source, near=NEAR, far=FAR, bottom_up=True)[0])


def test_without_planes_depth_is_called_relative(source):
    picture(source / "a.png")
    np.save(source / "a.npy", STORED)
    sample = imported("raw", source)[0]
    assert (sample.kind, sample.camera) == (Kind.AFFINE_INVERSE, None)


def test_reshade_is_unbent(source):
    picture(source / "game 12-00-01 BackBuffer.bmp")
    linear = STORED / (1000 - STORED * 999)
    write_exr(source / "game 12-00-01 DepthBuffer.exr", np.dstack([linear] * 3))
    write_exr(source / "game 12-00-01 NormalMap.exr", np.zeros((48, 96, 3)))
    assert_true_depth(imported("reshade", source, near=NEAR, far=FAR)[0])


def test_carla_in_folders_and_in_natural_order(source):
    code = np.rint(np.minimum(DEPTH / 1000, 1) * (2**24 - 1)).astype("<u4")
    (source / "depth").mkdir()
    for frame in (10, 2):
        picture(source / f"rgb/{frame}.png", frame)
        write_image(source / f"depth/{frame}.png", code[..., None].view(np.uint8)[..., :3].copy())
    (source / "rgb/.DS_Store").touch()
    frames = imported("carla", source)
    assert [frame.left[0, 0, 0] for frame in frames] == [2, 10]
    assert_true_depth(frames[0])
    assert frames[0].camera.fx == pytest.approx(48)


@pytest.mark.parametrize("along_rays", [False, True])
def test_airsim_tells_planar_from_ray_distance(source, along_rays):
    distances = np.minimum(DEPTH * RAY_LENGTHS, 16000)
    picture(source / "py1.png")
    airsim_pfm(source / "py1.pfm", distances if along_rays else distances / RAY_LENGTHS)
    assert_true_depth(imported("airsim", source)[0])


def test_an_airsim_recording(source):
    names = "img_Drone_front_0_1001.png", "img_Drone_front_2_1007.pfm"
    picture(source / "images" / names[0])
    airsim_pfm(source / "images" / names[1], np.minimum(DEPTH * RAY_LENGTHS, 65504))
    (source / "airsim_rec.txt").write_text(f"TimeStamp\tImageFile\r\n1\t{';'.join(names)}\r\n")
    assert_true_depth(imported("airsim", source)[0])


def test_a_real_airsim_file_has_the_sky_on_top(real_data, source):
    shutil.copy(real_data / "game_dumps/airsim/py1.pfm", source)
    PIL.Image.new("RGB", (256, 144)).save(source / "py1.png")
    depth = imported("airsim", source)[0].depth
    assert np.isinf(depth[0]).all()
    assert depth[140, 0] == pytest.approx(72.125, rel=1e-4)


@pytest.mark.parametrize(("form", "count"), [("tiff", 3), ("png16", 1)])
def test_real_gta_frames_follow_their_matrix(real_data, tmp_path, form, count):
    folder = real_data / f"game_dumps/gtavisionexport_{form}"
    command = [sys.executable, "-m", "playdepth", "import", "gtav", folder, "-o", tmp_path]
    report = json.loads(subprocess.check_output([*command, "--json"]))
    assert (report["frames"], report["notes"]) == (count, [])
    frames = open_dataset(tmp_path)
    sample = frames[-1]
    stored = np.asarray(PIL.Image.open(sorted(folder.glob("*-depth.*"))[-1]), np.float64)
    stored /= 65535 if form == "png16" else 1
    expected = np.where(stored > 0, 0.15000225 / (stored + 1.502e-5), np.inf)
    np.testing.assert_allclose(sample.depth, expected, rtol=2e-3)
    names = np.array(frames.settings["classes"])[sample.classes]
    assert np.isinf(sample.depth[names == "sky"]).all()
    assert np.median(sample.depth[names == "vehicle"]) < 50
    # The road back-projects flat and level: the game's z is up.
    road = sample.camera.unproject(sample.depth)[-100:, 500:800].reshape(-1, 3)
    assert np.ptp(road @ sample.pose[2, :3]) < 0.15


def test_a_rerun_adds_only_new_frames(source):
    for name, expected in (("b", (1, 1)), ("a", (1, 2)), ("a", (0, 2))):
        picture(source / f"{name}.png")
        np.save(source / f"{name}.npy", STORED)
        report = import_dumps("raw", source, source.parent / "out", near=NEAR)
        assert (report.added, report.frames) == expected


@pytest.mark.parametrize(
    ("name", "file", "values", "hints", "message"),
    [
        ("raw", "b.npy", STORED, {}, "b.npy has no colour image"),
        ("raw", "a.npy", STORED[:20], {}, "is 96x48, but its depth is 96x20"),
        ("raw", "a.npy", DEPTH, {}, "a z-buffer runs from 0 to 1"),
        ("raw", "a.npy", STORED * 0 + 0.5, {}, "Give --reversed"),
        ("raw", "a.npy", STORED, {"near": 2, "far": 1}, "--far must be above 2"),
        ("raw", "a-depth.png", (STORED * 255).astype(np.uint8), {}, "8 bits"),
        ("reshade", "a.npy", STORED, {}, "import raw"),
        ("reshade", "a.npy", 1 - STORED, {}, "import raw"),
        ("carla", "a-depth.png", np.full((48, 96, 3), 9, np.uint8), {}, "ColorConverter.Raw"),
        ("carla", "a.npy", STORED, {"near": 1}, "--near does not apply to carla"),
        ("doom", "a.npy", STORED, {}, "Choose from gtav"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(source, name, file, values, hints, message):
    picture(source / "a.png")
    (np.save if file.endswith("npy") else write_image)(source / file, values)
    with pytest.raises(InputError, match=message):
        imported(name, source, **hints)
    assert not (source.parent / "out").exists()


@pytest.mark.parametrize("text", ['{"PMatrix": 1}', '{"proj_matrix": [1], "a', '{"a": ' * 5000])
def test_damaged_gta_matrices(source, text):
    picture(source / "a.png")
    write_image(source / "a-depth.png", np.full((48, 96), 900, np.uint16))
    (source / "a.json").write_text(text)
    with pytest.raises(InputError, match=r"a.json is damaged"):
        imported("gtav", source)


def test_a_resumed_import_keeps_the_order_of_its_frames(source):
    for frame in range(4):
        picture(source / f"{frame}.png", frame)
        np.save(source / f"{frame}.npy", STORED)
    imported("raw", source)
    next(source.parent.glob("out/frames/*/0000001-*")).unlink()
    assert [frame.left[0, 0, 0] for frame in imported("raw", source)] == [0, 1, 2, 3]


def test_a_second_and_longer_recording_follows_the_first(source):
    for recording, frames in ("a", range(2)), ("b", range(2, 7)):
        for index, frame in enumerate(frames):
            picture(source / recording / f"{index}.png", frame)
            np.save(source / recording / f"{index}.npy", STORED - frame * 1e-5)
        import_dumps("raw", source / recording, source / "out")
    assert [frame.left[0, 0, 0] for frame in open_dataset(source / "out")] == list(range(7))
