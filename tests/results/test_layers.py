import json
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
import trimesh

from playdepth import InputError
from playdepth.formats import plots
from playdepth.formats.maps import read_map
from playdepth.results import layers
from tests import box_scene
from tests.box_scene import HEIGHT, WIDTH

ON_BOX, ON_WALL, FILLED = (60, 80), (20, 20), (0, 0)
OF_A_PAIR = set(layers.LAYERS) - {"sky.png"}


def pixels(path):
    return np.array(PIL.Image.open(path))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    result = box_scene.exact()
    result.measured[0] = False
    files = result.save(tmp_path_factory.mktemp("saved"), *OF_A_PAIR, stem="a", seconds=0.1)
    return {path.name.removeprefix("a."): path for path in files}


def test_metric_depth_leaves_out_guesses_and_disparity_is_dense(saved):
    def probe(values):
        return [values[at] for at in (ON_BOX, ON_WALL, FILLED)]

    assert probe(pixels(saved["depth.png"])) == [2000, 4000, 0]
    assert probe(pixels(saved["disparity.png"])) == [2560, 1280, 1280]
    for layer in "depth.npy", "depth.exr":
        np.testing.assert_equal(probe(read_map(saved[layer])), [2, 4, np.nan])
    for layer in "disparity.npy", "disparity.pfm":
        assert probe(read_map(saved[layer])) == [10, 5, 5]


def test_pictures(saved):
    assert pixels(saved["normals.png"])[ON_WALL].tolist() == [128, 128, 255]
    assert pixels(saved["confidence.png"])[ON_WALL] == 255
    preview = pixels(saved["preview.png"])
    assert preview.shape[0] > HEIGHT
    assert preview[ON_BOX].argmax() == 0
    assert preview[ON_WALL].argmax() == 2
    assert preview[FILLED].any()
    assert json.loads(saved["info.json"].read_text())["camera"]["fx"] == 200


def test_another_library_reads_the_clouds_and_meshes(saved):
    image = box_scene.exact().image
    cloud = trimesh.load(saved["points.ply"])
    np.testing.assert_array_equal(cloud.colors[:, :3], image[1:].reshape(-1, 3))
    np.testing.assert_allclose(cloud.bounds, [[-1.59, -1.17, 2], [1.59, 1.19, 4]], rtol=1e-5)
    np.testing.assert_allclose(trimesh.load(saved["mesh.ply"]).bounds, cloud.bounds)
    for layer in "points.glb", "mesh.glb":
        (shape,) = trimesh.load(saved[layer]).geometry.values()
        np.testing.assert_allclose(shape.bounds, [[-1.59, -1.19, -4], [1.59, 1.17, -2]], rtol=1e-5)
    painted = shape.visual.to_color().vertex_colors[:, :3].astype(float)
    assert np.abs(painted - image[1:].reshape(-1, 3)).mean() < 12
    assert (shape.face_normals[:, 2] > 0).all()


def test_inverse_is_white_near_and_black_in_the_sky_and_records_its_scale(tmp_path):
    result = box_scene.Ramp().predict(box_scene.pair()[0])
    (path,) = result.save(tmp_path / "photo.inverse.png")
    levels = pixels(path)
    assert (levels[0, 0], levels[-1, 0]) == (0, 65535)
    (text,) = PIL.Image.open(path).text.values()
    low, high = map(float, text.split())
    assert 1 / (low + (high - low) * levels[60, 0] / 65535) == pytest.approx(
        result.depth[60, 0], 1e-4
    )


@pytest.mark.parametrize("layer", ["depth.png", "disparity.pfm", "depth.jpg"])
def test_a_layer_that_cannot_be_filled_leaves_nothing(tmp_path, layer):
    with pytest.raises(InputError, match=layer):
        box_scene.Ramp().predict(box_scene.pair()[0]).save(tmp_path / "out", "preview.png", layer)
    assert not (tmp_path / "out").exists()


def test_a_full_disk_keeps_the_old_files_and_leaves_no_new_ones(tmp_path, monkeypatch):
    def fill_disk(path, layers):
        path.write_bytes(b"half")
        raise OSError("No space left on device")

    (tmp_path / "result.depth.npy").write_bytes(b"old")
    monkeypatch.setitem(layers.LAYERS, "points.ply", fill_disk)
    with pytest.raises(OSError, match="space"):
        box_scene.exact().save(tmp_path, "depth.npy", "preview.png", "points.ply")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_result_with_nothing_to_trust_still_saves(tmp_path):
    result = replace(box_scene.exact(), confidence=np.zeros((HEIGHT, WIDTH), np.float32))
    result.save(tmp_path, *OF_A_PAIR, seconds=0.1)
    assert b"element vertex 0\n" in (tmp_path / "result.points.ply").read_bytes()
    assert trimesh.load(tmp_path / "result.mesh.glb").is_empty


def test_only_unknown_is_black():
    colours = plots.colorize(np.array([[np.nan, -np.inf, 0, 1, np.inf]], np.float32), (0, 1))[0]
    assert colours.any(axis=1).tolist() == [False, True, True, True, True]
    np.testing.assert_array_equal(colours[[1, 4]], colours[[2, 3]])


@pytest.mark.parametrize(("layer", "of"), [("depth.png", "depth"), ("disparity.png", "disparity")])
def test_a_named_png_warns_of_what_it_loses_and_refuses_to_lose_most(tmp_path, layer, of):
    result = box_scene.exact()
    getattr(result, of)[:30] = 300
    with pytest.warns(UserWarning, match="25% of the values"):
        result.save(tmp_path, layer)
    getattr(result, of)[:90] = 300
    with pytest.raises(InputError, match="75% of the values"):
        result.save(tmp_path / f"far.{layer}")
    assert [path.name for path in tmp_path.iterdir()] == [f"result.{layer}"]


@pytest.mark.parametrize(("rows", "files"), [(0, ["png"]), (30, ["npy", "png"]), (90, ["npy"])])
def test_the_usual_files_hold_every_depth(tmp_path, rows, files):
    result = box_scene.exact()
    result.depth[:rows] = 100
    result.save(tmp_path)
    assert sorted(path.suffix[1:] for path in tmp_path.glob("*.depth.*")) == files
