import json
import shutil
import subprocess
import sys
import zlib

import numpy as np
import PIL.Image
import pytest

from playdepth import Sample
from playdepth.capture.importers import FORMATS
from playdepth.capture.importers.run import import_dumps
from playdepth.datasets import DatasetWriter, open_dataset
from playdepth.formats.images import write_image
from playdepth.formats.maps import write_exr
from playdepth.geometry import Camera, Kind
from playdepth.runtime.errors import InputError
from tests.datasets.made import texture

NEAR, FAR = 0.3, 500.0
CAMERA = Camera.from_fov(90, 96, 48)
_DOWN = (np.arange(48)[:, None] - CAMERA.cy) / CAMERA.fy + np.zeros(96)
DEPTH = np.where(_DOWN > 0.05, 1.5 / _DOWN, np.where(_DOWN > -0.3, 30, np.inf))
"""A floor, a wall and sky."""
STORED = np.minimum(1, FAR / (FAR - NEAR) * (1 - NEAR / DEPTH))
GTA_BUFFER = np.float32((1 / DEPTH - 1 / 10003.814) / (1 / 0.15 - 1 / 10003.814)).clip(0)
GTA_STENCIL = np.where(np.isinf(DEPTH), 7, np.where(DEPTH < 30, 8 + 2, 0)).astype(np.uint8)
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
    (source / "airsim_rec.txt").write_text(f"TimeStamp\tImageFile\r\n1500\t{';'.join(names)}\r\n")
    sample = imported("airsim", source)[0]
    assert_true_depth(sample)
    assert sample.time == 1.5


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
        ("airsim", "a.npy", np.full((48, 96), 2454, np.uint16), {}, "does not hold metres"),
        ("gtav", "a-depth.png", np.full((48, 96), 900, np.uint16), {"far": 0.1}, "near plane"),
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


def dump(name, folder, level):
    """One frame for any importer, whose depth is the same at every `level` of colour."""
    picture(folder / "0.png", level)
    if name == "carla":
        code = np.rint(np.minimum(DEPTH / 1000, 1) * (2**24 - 1)).astype("<u4")
        write_image(folder / "0_depth.png", code[..., None].view(np.uint8)[..., :3].copy())
    elif name == "gtav":
        PIL.Image.fromarray(GTA_BUFFER).save(folder / "0-depth.tiff")
    else:
        values = {"raw": STORED, "reshade": STORED / (1000 - STORED * 999), "airsim": DEPTH}
        np.save(folder / "0_depth_planar.npy", values[name])


@pytest.mark.parametrize("name", FORMATS)
def test_only_the_same_input_is_skipped(source, name):
    dump(name, source / "day", 200)
    dump(name, source / "night", 20)
    shutil.copytree(source / "day", source / "moved")
    folders = "day", "night", "moved", "night"
    assert [import_dumps(name, source / each, source / "out").added for each in folders] == [
        1,
        1,
        0,
        0,
    ]
    assert [frame.left[0, 0, 0] for frame in open_dataset(source / "out")] == [200, 20]


def test_a_dataset_with_only_depth_checksums_resumes(source):
    dump("raw", source / "day", 200)
    dump("raw", source / "night", 20)
    checksum = zlib.crc32((source / "day/0_depth_planar.npy").read_bytes())
    settings = {"source": "import", "format": "raw", "normals": "from depth"}
    with DatasetWriter(source / "out", settings) as writer:
        image = np.asarray(PIL.Image.open(source / "day/0.png"))
        writer.append(Sample(image, depth=DEPTH, meta={"file": "0.png", "checksum": checksum}))
    folders = "day", "night", "night", "day"
    assert [import_dumps("raw", source / each, source / "out").added for each in folders] == [
        0,
        1,
        0,
        0,
    ]


def test_a_dumps_fourth_channel_is_not_transparency(source):
    PIL.Image.new("RGBA", (96, 48), (9, 80, 200, 0)).save(source / "a.png")
    np.save(source / "a.npy", STORED)
    assert (imported("raw", source)[0].left == (9, 80, 200)).all()


def gta_colour(seed):
    return np.dstack([texture(np.random.default_rng(seed), 48, 96), np.zeros((48, 96), np.uint8)])


def assert_gta_frame(sample, colour):
    np.testing.assert_array_equal(sample.left, colour[..., :3])
    np.testing.assert_allclose(sample.depth, DEPTH, rtol=2e-3)
    np.testing.assert_array_equal(sample.classes, GTA_STENCIL & 7)


@pytest.mark.parametrize("one_file", [True, False])
@pytest.mark.parametrize("weathers", [1, 3])
def test_gta_tiffs_with_a_page_for_each_weather(source, weathers, one_file):
    colours = [gta_colour(seed) for seed in range(weathers)]
    files = {"7": [*colours, GTA_BUFFER, GTA_STENCIL]}
    if not one_file:
        files = {"7": colours, "7-depth": [GTA_BUFFER], "7-stencil": [GTA_STENCIL]}
    for stem, arrays in files.items():
        first, *others = map(PIL.Image.fromarray, arrays)
        first.save(
            source / f"{stem}.tiff", save_all=True, append_images=others, compression="tiff_lzw"
        )
    imported("gtav", source)
    frames = imported("gtav", source)
    for sample, colour in zip(frames, colours, strict=True):
        assert_gta_frame(sample, colour)
    assert len({sample.view for sample in frames}) == 1


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"], ids=["binary", "text mode"])
def test_the_native_gta_plugins_bare_files(source, newline):
    colour = gta_colour(0)
    colour[0, 0] = 13, 10, 10, 13
    for name, array in ("color", colour), ("depth", GTA_BUFFER), ("stencil", GTA_STENCIL):
        (source / f"{name}.raw").write_bytes(array.tobytes().replace(b"\n", newline))
    assert_gta_frame(imported("gtav", source)[0], colour)
    (source / "depth.raw").write_bytes(GTA_BUFFER[:24].tobytes())
    with pytest.raises(InputError, match="not of one size"):
        imported("gtav", source)
