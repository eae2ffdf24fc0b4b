import errno
import json
import pickle
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from playdepth import InputError, Kind, PlaydepthError, Sample, open_dataset
from playdepth.datasets import DatasetWriter, packing, store
from tests.datasets.made import boxes

TINY = Sample(np.zeros((2, 3, 3), np.uint8), depth=np.ones((2, 3), np.float32))


def stored(folder, *samples, **options):
    with DatasetWriter(folder, **options) as writer:
        for sample in samples:
            writer.append(sample)
    return open_dataset(folder)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_layer_comes_back(tmp_path):
    rng = np.random.default_rng(0)
    normals = rng.normal(size=(144, 192, 3)).astype(np.float32)
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    normals[0] = np.nan
    sample = boxes(
        scene="улица / 5%",
        view="v1",
        kind=Kind.SCALE,
        pose=rng.random((4, 4)),
        normals=normals,
        occluded=rng.random((144, 192)) > 0.5,
        classes=rng.integers(256, size=(144, 192), dtype=np.uint8),
        instances=rng.integers(65536, size=(144, 192)),
        meta={"hour": np.float32(6.5)},
    )
    sample.depth[0], sample.depth[1] = np.inf, np.nan
    (back,) = stored(tmp_path, sample)
    for layer in "left", "right", "occluded", "classes", "instances", "pose":
        np.testing.assert_array_equal(getattr(back, layer), getattr(sample, layer))
    np.testing.assert_allclose(back.depth, sample.depth, rtol=1e-4)
    np.testing.assert_allclose(back.right_depth, sample.right_depth, rtol=1e-4)
    np.testing.assert_allclose(back.disparity, sample.rig.disparity(sample.depth), rtol=1e-4)
    np.testing.assert_allclose(back.normals, normals, atol=0.01)
    assert (back.scene, back.view, back.kind) == (sample.scene, "v1", Kind.SCALE)
    assert (back.camera, back.rig.baseline, back.meta) == (sample.camera, 0.2, {"hour": 6.5})
    assert (back.depth.dtype, back.occluded.dtype) == (np.float32, bool)


@given(arrays(np.float32, (3, 4), elements=st.floats(2**-29, 2**49, width=32) | st.just(np.inf)))
def test_depth_of_any_range_is_within_the_bound(depth):
    codes, span = packing.encode_depth(depth)
    np.testing.assert_allclose(packing.decode_depth(codes, *span), depth, rtol=5e-4)


def test_depth_that_is_not_positive_is_unknown():
    codes, span = packing.encode_depth(np.array([[0, -1, -np.inf, np.nan]], np.float32))
    assert np.isnan(packing.decode_depth(codes, *span)).all()


def test_disparity_without_a_rig_is_exact(tmp_path):
    disparity = np.array([[-1.25, np.nan, 1000.001], [0, 1, 2]], np.float32)
    (back,) = stored(tmp_path, replace(TINY, depth=None, disparity=disparity))
    np.testing.assert_array_equal(back.disparity, disparity)


def test_the_manual_reads_a_frame_without_playdepth(tmp_path, monkeypatch):
    sample = boxes()
    sample.depth[0], sample.depth[1] = np.inf, np.nan
    stored(tmp_path / "data", sample)
    manual = (Path(__file__).parents[2] / "docs/dataset-format.md").read_text(encoding="utf-8")
    (code,) = [
        part for part in re.findall(r"```python\n(.*?)```", manual, re.S) if "zipfile" in part
    ]
    assert "playdepth" not in code
    monkeypatch.chdir(tmp_path)
    exec(code, read := {})
    np.testing.assert_array_equal(read["left"], sample.left)
    np.testing.assert_allclose(read["depth"], sample.depth, rtol=1e-4)


def test_layers_can_be_skipped(tmp_path):
    sample = stored(tmp_path, boxes()).read(0, {"depth"})
    assert sample.depth is not None
    assert (sample.right, sample.right_depth, sample.disparity) == (None, None, None)
    with pytest.raises(InputError, match="no layer 'dept'"):
        open_dataset(tmp_path).read(0, {"dept"})


def test_jpeg_colour_is_close(tmp_path):
    (back,) = stored(tmp_path, boxes(), colour="jpeg")
    assert np.abs(back.left.astype(int) - boxes().left).mean() < 3


def test_normals_can_be_left_to_the_reader(tmp_path):
    dataset = stored(tmp_path, boxes(), settings={"normals": "from depth"})
    np.testing.assert_allclose(dataset[0].normals[2, 2], (0, 0, -1), atol=1e-3)
    assert dataset.read(0, {"depth"}).normals is None


@pytest.mark.parametrize(
    "change",
    [
        {"depth": np.ones((3, 2), np.float32)},
        {"left": np.zeros((2, 3, 3), np.float32)},
        {"instances": np.full((2, 3), 70_000)},
        {"scene": "x" * 300},
    ],
)
def test_a_sample_that_would_be_misread_is_refused(tmp_path, change):
    with pytest.raises(InputError):
        stored(tmp_path, replace(TINY, **change))
    assert not list(tmp_path.rglob("*.zip"))


def test_threads_append_and_a_later_run_continues(tmp_path):
    with DatasetWriter(tmp_path) as writer, ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(writer.append, [TINY] * 20)) == list(range(20))
        pickle.loads(pickle.dumps(writer.frames)).write(1000, TINY)
    with DatasetWriter(tmp_path) as writer:
        assert writer.done == {*range(20), 1000}
        assert writer.append(TINY) == 1001
    assert pickle.loads(pickle.dumps(open_dataset(tmp_path)))[-1].name == "0001001"


def test_a_draft_and_litter_are_not_frames(tmp_path):
    stored(tmp_path, TINY)
    draft = tmp_path / "frames/0000/.0123456789ab.part.zip"
    draft.write_bytes(b"PK")
    (draft.parent / "._0000000-a.zip").write_bytes(b"")
    assert len(open_dataset(tmp_path)) == 1
    stored(tmp_path)
    assert not draft.exists()


def test_other_settings_are_refused_by_name(tmp_path):
    stored(tmp_path, settings={"seed": 0})  # with no frame stored, nothing is bound
    stored(tmp_path, TINY, settings={"seed": 1, "size": (4, 3)})
    stored(tmp_path, settings={"size": [4, 3], "seed": 1})
    before = contents(tmp_path)
    with pytest.raises(InputError, match="seed 1, not 2"):
        stored(tmp_path, TINY, settings={"seed": 2, "size": (4, 3)})
    assert contents(tmp_path) == before


def test_a_folder_that_holds_something_else_is_left_alone(tmp_path):
    (tmp_path / ".DS_Store").touch()
    (tmp_path / "thesis.tex").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"holds thesis\.tex"):
        DatasetWriter(tmp_path)
    with pytest.raises(InputError, match="is a file"):
        DatasetWriter(tmp_path / "thesis.tex")
    assert contents(tmp_path) == before
    (tmp_path / "thesis.tex").unlink()
    assert len(stored(tmp_path, TINY)) == 1


def test_a_second_writer_is_refused(tmp_path):
    with DatasetWriter(tmp_path), pytest.raises(InputError, match="Another run"):
        DatasetWriter(tmp_path)


def test_a_full_disk_harms_no_frame(tmp_path, monkeypatch):
    stored(tmp_path, TINY)
    before = contents(tmp_path)

    def fill(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(zipfile.ZipFile, "writestr", fill)
    with pytest.raises(PlaydepthError, match="disk is full"):
        stored(tmp_path, TINY)
    assert contents(tmp_path) == before


def test_a_newer_or_damaged_manifest_is_refused(tmp_path):
    (tmp_path / store.MANIFEST).write_text(json.dumps({"version": store.VERSION + 1}))
    with pytest.raises(InputError, match="Upgrade"):
        open_dataset(tmp_path)
    (tmp_path / store.MANIFEST).write_text("[")
    with pytest.raises(InputError, match="damaged"):
        DatasetWriter(tmp_path)


def test_a_frame_that_lists_a_number_among_its_files_is_named(tmp_path):
    with DatasetWriter(tmp_path) as writer:
        writer.append(Sample(np.zeros((4, 4, 3), np.uint8)))
    (path,) = tmp_path.glob("frames/*/*.zip")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("frame.json", json.dumps({"rig": None, "files": [7]}))
    with pytest.raises(InputError, match=path.name):
        open_dataset(tmp_path)[0]


def test_a_damaged_frame_is_named_or_reads_as_it_was(tmp_path):
    sample = boxes(height=24, width=48)
    dataset = stored(tmp_path, sample)
    (path,) = tmp_path.rglob("*.zip")
    whole, rng, refusals = path.read_bytes(), np.random.default_rng(0), []
    for place in rng.integers(len(whole) - 900, len(whole), 300):  # mostly the ZIP's own tables
        path.write_bytes(whole[:place] + rng.bytes(1) + whole[place + 1 :])
        try:
            back = dataset[0]
        except InputError as error:
            refusals.append(str(error))
        else:
            np.testing.assert_array_equal(back.right, sample.right)
            np.testing.assert_allclose(back.right_depth, sample.right_depth, rtol=1e-4)
    assert refusals
    assert all(path.name in refusal for refusal in refusals)


@pytest.mark.parametrize("scenes", [1, 2, 3, 10, 200])
def test_splits_never_divide_a_scene(tmp_path, scenes):
    dataset = stored(tmp_path, *(replace(TINY, scene=f"s{i % scenes}") for i in range(2 * scenes)))
    parts = [dataset.split(name) for name in ("train", "validation", "test")]
    assert sum(map(len, parts)) == len(dataset)
    assert sum(len(set(part.scenes)) for part in parts) == scenes
    assert all(parts[: min(scenes, 3)])
    assert scenes < 200 or 0.8 < len(parts[0]) / len(dataset) < 0.96


def test_a_subset_keeps_each_scene_in_its_split(tmp_path):
    dataset = stored(tmp_path, *[TINY] * 60)
    assert not dataset.split("train").split("test")
    assert set(dataset[:30].split("test").names) <= set(dataset.split("test").names)


def test_stored_splits_follow_each_scenes_first_frame(tmp_path):
    samples = [replace(TINY, scene=scene) for scene in "aabbcd"]
    dataset = stored(tmp_path, *samples, splits={"train": 3, "validation": 2, "test": 1})
    parts = ["".join(dataset.split(name).scenes) for name in ("train", "validation", "test")]
    assert parts == ["aabb", "c", "d"]


def test_shuffling_is_seeded(tmp_path):
    dataset = stored(tmp_path, *[TINY] * 12)
    assert dataset.shuffled(1).names == dataset.shuffled(1).names != dataset.names
    assert sorted(dataset.shuffled(1).names) == dataset.names
    assert dataset.spread(3).names == dataset.names[::4]
