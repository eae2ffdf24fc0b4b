import shutil
import tracemalloc

import cv2
import numpy as np
import pytest
from mcap.writer import Writer
from rosbags.typesys import Stores, get_typestore

from playdepth import InputError, Stream, load, read_rig
from playdepth.formats.ros.storage import BrokenBagError
from playdepth.sources.bag import Bag
from playdepth.sources.interface import Reading
from playdepth.sources.kinds import kind_of
from tests import bags, box_scene

PAIRS = [box_scene.pair(seed=seed) for seed in range(6)]
STAMPS = [bags.START + number * bags.PERIOD for number in range(6)]


def frames(*paths, views=2, **reading):
    assert kind_of(paths) is Bag
    return iter(Bag(paths, Reading(views, **reading)))


def before_the_error(*paths):
    found = []
    with pytest.raises(BrokenBagError, match=r"cut off|damaged|Cannot read"):
        found.extend(frames(*paths))
    return found


def assert_are_the_pairs(found, count=6):
    assert [frame.time.nanoseconds for frame in found] == STAMPS[:count]
    for frame, pair in zip(found, PAIRS, strict=False):
        assert np.array_equal([frame.left, frame.right], pair)


@pytest.mark.parametrize(
    ("kind", "compression"),
    [
        *[(kind, None) for kind in bags.KINDS],
        *[("mcap", mode) for mode in ("STORAGE", "MESSAGE", "FILE")],
        *[("sqlite3", mode) for mode in ("MESSAGE", "FILE")],
        *[("ros1", method) for method in ("BZ2", "LZ4")],
    ],
)
def test_each_kind_gives_its_images_stamps_and_rig(tmp_path, kind, compression):
    file = bags.write(tmp_path / "run", kind, bags.stereo_messages(PAIRS), compression)
    for path in [file] if kind == "ros1" else [file, file.parent]:
        source = Bag([path], Reading(2))
        found = list(source)
        assert_are_the_pairs(found)
        assert (source.rate, source.length, Bag.stem(path)) == (20, 6, "run")
        assert found[0].time.frame_id == bags.FRAME
        assert found[0].rig is found[-1].rig
        assert (found[0].rig.left, found[0].rig.baseline) == (box_scene.CAMERA, 0.1)
        assert found[-1].notes == ()


@pytest.mark.parametrize("kind", bags.KINDS)
def test_euroc_as_a_bag_gives_the_depth_of_its_files(tmp_path, real_data, kind):
    cameras = [real_data / "cameras/euroc/mav0" / name for name in ("cam0", "cam1")]
    files = list(zip(*(sorted(camera.glob("data/*")) for camera in cameras), strict=True))
    rig = read_rig(*(camera / "sensor.yaml" for camera in cameras))
    pairs = [[cv2.imread(file, cv2.IMREAD_GRAYSCALE) for file in pair] for pair in files]
    stamps = [int(left.stem) for left, _ in files]
    bag = bags.write(tmp_path / "run", kind, bags.stereo_messages(pairs, rig, stamps=stamps))
    model = load("sgm")
    for frame, pair in zip(Stream(model).run(bag, smooth=False), files, strict=True):
        np.testing.assert_array_equal(frame.result.depth, model.predict(*pair, rig).depth)


@pytest.mark.parametrize(
    ("kind", "compression"),
    [*[(kind, None) for kind in bags.KINDS], ("mcap", "STORAGE"), ("ros1", "LZ4")],
)
def test_a_cut_anywhere_gives_whole_frames_and_then_an_error(tmp_path, kind, compression):
    file = bags.write(tmp_path / "run", kind, bags.stereo_messages(PAIRS), compression)
    data = file.read_bytes()
    counts = []
    for length in [0, 5, 20, 100, *range(5000, len(data) - 9000, len(data) // 47)]:
        file.write_bytes(data[:length])
        found = before_the_error(file)
        assert_are_the_pairs(found, len(found))
        # A compressed block is whole or lost. SQLite moves the page with the first rows' starts.
        lost = 2 if compression or kind == "sqlite3" else 0
        assert len(found) >= int(6 * length / len(data) - 0.3) - lost
        counts.append(len(found))
    assert max(counts) >= 4


@pytest.mark.parametrize("chunks", [False, True])
def test_an_mcap_file_that_was_converted_from_ros1(tmp_path, chunks):
    store = get_typestore(Stores.ROS1_NOETIC)
    with (file := tmp_path / "run.mcap").open("wb") as opened:
        writer = Writer(opened, 100_000, use_chunking=chunks)
        writer.start("ros1")
        for topic, made in bags.stereo_messages(PAIRS):
            schema = writer.register_schema(made.kind.replace("/msg", ""), "ros1msg", b"")
            data = bytes(store.serialize_ros1(made.built(store), made.kind))
            writer.add_message(writer.register_channel(topic, "ros1", schema), 1, data, 1)
        writer.finish()
    assert_are_the_pairs(list(frames(file)))
    if chunks:
        data = bytearray(file.read_bytes())
        data[len(data) * 6 // 10] ^= 1
        file.write_bytes(data)
        assert_are_the_pairs(before_the_error(file), 3)


def test_the_rest_of_a_page_of_sqlite_is_not_made_up(tmp_path):
    file = bags.write(tmp_path / "run", "sqlite3", bags.stereo_messages(PAIRS[:2], rig=None))
    data = file.read_bytes()
    file.write_bytes(data[: data.rindex(PAIRS[1][1].tobytes()[-50:])])
    assert_are_the_pairs(before_the_error(file), 1)


def test_a_killed_ros1_recorder_leaves_its_frames(tmp_path):
    data = bytearray(bags.write(tmp_path / "run", "ros1", bags.stereo_messages(PAIRS)).read_bytes())
    index = data.index(b"index_pos=") + 10
    data[index : index + 8] = bytes(8)
    chunk = data.index(b"compression=none")
    size = data.index(b"size=", chunk - 40) + 5
    length = data[size : size + 4]
    start = data.index(length, size + 4) + 4
    data[start - 4 : start] = data[size : size + 4] = bytes(4)
    (file := tmp_path / "run.bag.active").write_bytes(data[: start + int.from_bytes(length[::-1])])
    assert_are_the_pairs(before_the_error(file))


@pytest.mark.parametrize("kind", bags.KINDS)
def test_the_parts_of_a_split_bag_are_one_sequence(tmp_path, kind):
    messages = list(bags.stereo_messages(PAIRS))
    (folder := tmp_path / "walk").mkdir()
    for number, part in enumerate([messages[:9], messages[9:18], messages[18:]]):
        file = bags.write(tmp_path / f"part{number}", kind, part)
        shutil.move(file, folder / f"walk_{number}{file.suffix}")
    assert_are_the_pairs(list(frames(folder)))
    (folder / f"walk_2{file.suffix}").write_bytes(b"")
    assert_are_the_pairs(before_the_error(folder), 4)


def test_images_are_paired_by_their_headers_wherever_they_lie(tmp_path):
    messages = sorted(bags.stereo_messages(PAIRS), key=lambda each: each[0])
    del messages[-4]
    found = list(frames(bags.write(tmp_path / "run", "mcap", messages)))
    assert [frame.number for frame in found] == [0, 1, 3, 4, 5]
    assert np.array_equal(found[2].right, PAIRS[3][1])
    assert [note.code for frame in found for note in frame.notes] == ["unpaired"]


def test_topics_in_the_other_order_keep_their_cameras(tmp_path):
    bag = bags.write(tmp_path / "run", "mcap", bags.stereo_messages(PAIRS))
    frame = next(frames(bag, topics=("stereo/right/image_raw", "/stereo/left/image_raw")))
    assert np.array_equal(frame.left, PAIRS[0][1])
    assert frame.rig.is_swapped


def test_one_view_is_the_left_with_its_camera(tmp_path):
    bag = bags.write(tmp_path / "run", "ros1", bags.stereo_messages(PAIRS))
    frame = next(frames(bag, views=1))
    assert (frame.right, frame.camera) == (None, box_scene.CAMERA)
    assert np.array_equal(frame.left, PAIRS[0][0])


def test_a_bag_with_no_camera_info_takes_a_rig_or_says_so(tmp_path):
    bag = bags.write(tmp_path / "run", "mcap", bags.stereo_messages(PAIRS, rig=None))
    assert [note.code for note in next(frames(bag)).notes] == ["no-camera-info"]
    assert next(frames(bag, rig=box_scene.RIG)).rig is box_scene.RIG


def test_another_file_is_no_bag(tmp_path):
    (file := tmp_path / "run.bag").write_text("a bag of sweets")
    with pytest.raises(InputError, match="is not an MCAP"):
        next(frames(file))


@pytest.mark.parametrize("kind", bags.KINDS)
def test_memory_is_flat(tmp_path, kind):
    def peak(length):
        file = bags.write(tmp_path / f"run{length}", kind, bags.stereo_messages(PAIRS[:1] * length))
        tracemalloc.start()
        try:
            assert sum(1 for _ in frames(file)) == length
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # imports
    assert peak(300) < peak(30) + 2e6  # the longer one holds 31 MB more
