import io
import json
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from typer.testing import CliRunner

from playdepth import InputError, Kind, Rig, open_dataset
from playdepth.cli import app
from playdepth.datasets import LAYERS, ArrayDataset, DatasetWriter
from playdepth.datasets import export as exporting
from playdepth.datasets.export import FORMATS, export
from tests.datasets.made import boxes

STEREO_FORMATS = ["kitti", "sceneflow", "middlebury"]


def frame(seed, **fields):
    """With fractions, a hole, sky, occlusion and an offset between the principal points."""
    sample = boxes(seed, 72, 96, scene=f"scene {seed % 3}")
    rig = Rig.parallel(sample.camera, 0.2, doffs=-1.5)
    depth = sample.depth * np.float32(1.013)
    depth[0, :2] = np.nan, np.inf
    truth = {"depth": depth, "disparity": None, "rig": rig, "occluded": sample.disparity > 12}
    return replace(sample, **truth | fields)


def stored(folder, *samples):
    with DatasetWriter(folder) as writer:
        for sample in samples:
            writer.append(sample)
    return open_dataset(folder)


@pytest.fixture
def dataset(tmp_path):
    return stored(tmp_path / "set", *map(frame, range(5)))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize("name", FORMATS)
def test_an_export_reads_back_equal(dataset, tmp_path, name):
    command = ["export", str(dataset.root), "--as", name, "-o", str(tmp_path / "out"), "--json"]
    report = json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout)
    assert (report["frames"], report["remarks"]) == (5, {})
    back = open_dataset(tmp_path / "out")
    assert (back.layout, back.names, back.scenes) == (name, dataset.names, dataset.scenes)
    assert back.split("test").names == dataset.split("test").names
    step = 1 / 512 if name == "kitti" else 0
    for before, after in zip(dataset, back, strict=True):
        np.testing.assert_array_equal([after.left, after.right], [before.left, before.right])
        np.testing.assert_allclose(after.disparity, before.disparity, rtol=0, atol=step)
        np.testing.assert_allclose(after.depth, before.depth, rtol=step or 1e-6)
        np.testing.assert_allclose(after.camera.matrix, before.camera.matrix)
        assert (after.kind, after.rig.baseline) == (Kind.METRIC, pytest.approx(0.2))
        if name != "sceneflow":
            np.testing.assert_array_equal(after.occluded[1:], before.occluded[1:])


def test_shards_hold_every_layer_of_a_single_view(tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "FRAMES_A_SHARD", 2)
    labels = np.arange(72 * 96).reshape(72, 96)
    extra = {"instances": labels, "classes": labels % 9, "pose": np.eye(4), "meta": {"hour": 3}}
    samples = [frame(n, right=None, rig=None, scene="a", time=n / 2, **extra) for n in range(3)]
    dataset = stored(tmp_path / "set", *samples)
    export(dataset, "webdataset", tmp_path / "out")
    with tarfile.open(tmp_path / "out/train-000001.tar") as shard:
        assert {name.partition(".")[0] for name in shard.getnames()} == {"0000002"}
        left = np.asarray(PIL.Image.open(io.BytesIO(shard.extractfile("0000002.left.png").read())))
        np.testing.assert_array_equal(left, samples[2].left)
    for before, after in zip(dataset, open_dataset(tmp_path / "out"), strict=True):
        for field in *LAYERS, "pose", "meta", "time", "camera":
            np.testing.assert_equal(getattr(after, field), getattr(before, field))


@pytest.mark.parametrize("name", STEREO_FORMATS)
def test_a_rig_with_no_unit_never_comes_back_as_metres(tmp_path, name):
    unitless = frame(0, rig=replace(frame(0).rig, metric=False), kind=Kind.SCALE)
    no_rig = replace(boxes(1, 540, 960), rig=None, camera=None, depth=None)
    dataset = stored(tmp_path / "set", unitless, no_rig)
    export(dataset, name, tmp_path / "out")
    first, second = open_dataset(tmp_path / "out")
    assert (first.kind, second.rig) == (Kind.SCALE, None)
    if name != "kitti":
        np.testing.assert_allclose(first.depth, dataset[0].depth, rtol=1e-6)


@pytest.mark.parametrize("name", STEREO_FORMATS)
def test_torchvision_reads_the_stereo_formats(dataset, tmp_path, name):
    readers = pytest.importorskip("torchvision.datasets")
    reader, folder = {
        "kitti": (readers.Kitti2015Stereo, "Kitti2015"),
        "sceneflow": (readers.SceneFlowStereo, "SceneFlow/FlyingThings3D"),
        "middlebury": (readers.CarlaStereo, "carla-highres"),  # it has Middlebury's layout
    }[name]
    train = dataset.split("train")
    export(train, name, tmp_path / folder)
    for before, (left, right, disparity, *_) in zip(train, reader(tmp_path), strict=True):
        np.testing.assert_array_equal([left, right], [before.left, before.right])
        np.testing.assert_allclose(disparity[0, 1:], before.disparity[1:], atol=1 / 512)


def test_webdataset_reads_the_shards(dataset, tmp_path):
    webdataset = pytest.importorskip("webdataset")
    export(dataset, "webdataset", tmp_path / "out")
    shard = webdataset.WebDataset(str(tmp_path / "out/train-000000.tar"), shardshuffle=False)
    for before, after in zip(dataset.split("train"), shard.decode("rgb8"), strict=True):
        np.testing.assert_array_equal(after["left.png"], before.left)
        np.testing.assert_array_equal(after["depth.npy"], before.depth)
        assert after["json"]["camera"]["fx"] == before.camera.fx


@pytest.mark.parametrize("name", FORMATS)
def test_an_export_resumes_and_replaces_nothing(dataset, tmp_path, name):
    out = tmp_path / "out"
    export(dataset, name, out)
    whole = contents(out)
    max(path for path in whole if path.suffix != ".json").unlink()
    export(dataset, name, out)
    assert contents(out) == whole
    same_names = stored(tmp_path / "other", *(frame(n + 3) for n in range(5)))
    other_format = "kitti" if name != "kitti" else "sceneflow"
    for samples, format_name in (same_names, name), (dataset[:2], name), (dataset, other_format):
        with pytest.raises(InputError, match="another export"):
            export(samples, format_name, out)
    assert contents(out) == whole


def test_what_cannot_be_exported_is_refused_before_anything_is_written(dataset, tmp_path):
    single = stored(tmp_path / "single", frame(0, right=None))
    near = stored(tmp_path / "near", frame(0, depth=np.full((72, 96), 0.01, np.float32)))
    for samples, folder, message in (
        (single, tmp_path / "out", "not pairs with disparity"),
        (near, tmp_path / "out", "outside KITTI's 0 to 256 px"),
        (dataset, dataset.root / "out", "inside the dataset"),
        (dataset, single.root, "is not a playdepth export"),
    ):
        before = set(tmp_path.rglob("*"))
        with pytest.raises(InputError, match=message):
            export(samples, "kitti", folder)
        assert set(tmp_path.rglob("*")) == before


def test_what_kitti_cannot_hold_is_reported_and_unknown(tmp_path):
    depth = frame(0).depth
    depth[:10] = 0.01
    dataset = stored(tmp_path / "set", frame(0, depth=depth), frame(1, right=None), frame(2))
    report = export(dataset, "kitti", tmp_path / "out")
    assert (report.frames, list(report.remarks.values())) == (2, [1, 1])
    back = open_dataset(tmp_path / "out")
    assert back.names == ["0000000", "0000002"]
    assert np.isnan(back[0].disparity[:10]).all()


def test_the_sky_does_not_come_back_from_kitti_as_a_surface(tmp_path):
    sample = frame(0, rig=Rig.parallel(frame(0).camera, 0.2))
    report = export(stored(tmp_path / "set", sample), "kitti", tmp_path / "out")
    assert "sky" in min(report.remarks)
    assert np.isnan(open_dataset(tmp_path / "out")[0].depth[0, 1])


def test_a_plain_data_loader_batches_frames_of_several_sizes(tmp_path):
    torch = pytest.importorskip("torch")
    dataset = stored(tmp_path, frame(0), boxes(1, 144, 192))
    arrays = ArrayDataset(dataset, crop=(128, 64))
    (batch,) = torch.utils.data.DataLoader(arrays, batch_size=2)
    large = dataset[1]
    np.testing.assert_allclose(
        batch["right"][1].permute(1, 2, 0), large.right[40:104, 32:160] / 255, 1e-6
    )
    np.testing.assert_array_equal(batch["disparity"][1], large.disparity[40:104, 32:160])
    assert batch["valid"].sum(dim=(1, 2)).tolist() == [96 * 64, 128 * 64]
    assert batch["intrinsics"][1, :2, 2].tolist() == [63.5, 31.5]
    assert (batch["name"], batch["doffs"].tolist()) == (dataset.names, [-1.5, 0])


def test_the_ends_of_a_sequence_have_unknown_flow():
    sequence = open_dataset(Path(__file__).parents[1] / "released/dataset-2")
    arrays = ArrayDataset(sequence, ["flow", "flow_occluded"])
    assert np.isfinite(arrays[1]["flow"]).all()
    assert np.isnan(arrays[2]["flow"]).all()
    assert arrays[2]["flow_occluded"].all()


def test_a_random_crop_moves_the_principal_point_with_it(tmp_path):
    columns = np.broadcast_to(np.arange(96), (72, 96))
    dataset = stored(tmp_path, frame(0, instances=columns))
    arrays = ArrayDataset(dataset, ["instances"], crop=(8, 8), random_crop=True)
    items = [arrays[0] for _ in range(20)]
    assert len({item["instances"][0, 0] for item in items}) > 1
    assert {item["instances"][0, 0] + item["intrinsics"][0, 2] for item in items} == {47.5}
    with pytest.raises(InputError, match="has no classes"):
        ArrayDataset(dataset, ["classes"])[0]
