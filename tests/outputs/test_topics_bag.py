import cv2
import numpy as np
import pytest

from examples import simulated_camera, simulated_robot
from playdepth.geometry.rig import rigid
from tests import bags, box_scene

CAMERA = simulated_robot.CAMERA.resized(320, 240)
VIEWS = [simulated_robot.photograph(0, offset, CAMERA) for offset in (0, 0.12)]
RIG = box_scene.Rig.parallel(CAMERA, 0.12)


@pytest.fixture
def stereo(tmp_path, capfd):
    def run(bag, *options):
        return box_scene.run(capfd, "stereo", bag, "--model", "sgm", "-o", tmp_path, *options)

    return run


@pytest.fixture
def topics_of(tmp_path, stereo):
    def run(messages, *options):
        bag = bags.write(tmp_path / "run", "ros1", messages)
        ran = stereo(bag, "--save", "topics.mcap", *options)
        assert ran.status == 0, ran.err
        return bags.read_mcap(tmp_path / "run.topics.mcap")

    return run


def poses(transforms):
    """Each child frame's, in its parent."""
    found = {}
    for each in transforms.transforms:
        turn, shift = each.transform.rotation, each.transform.translation
        axis = np.array([turn.x, turn.y, turn.z])
        vector = 2 * np.arccos(turn.w) * axis / max(np.linalg.norm(axis), 1e-12)
        assert each.header.frame_id == bags.FRAME
        found[each.child_frame_id] = rigid(vector, np.array([shift.x, shift.y, shift.z]))
    return found


def cloud_of(message):
    return message.data.view(np.float32).reshape(message.height, message.width, 4)


def test_every_topic_has_the_input_s_stamps_and_describes_the_scene(topics_of):
    topics = topics_of(bags.stereo_messages([VIEWS] * 2, RIG), "--max-range", 4)
    for name in topics.keys() - {"/tf"}:
        assert list(map(bags.nanoseconds, topics[name])) == [bags.START, bags.START + bags.PERIOD]
    depth, info, cloud, scan, grid = (
        topics[f"/{name}"][0]
        for name in ("depth/image_rect", "depth/camera_info", "points2", "scan", "occupancy")
    )
    assert depth.header.frame_id == info.header.frame_id == cloud.header.frame_id == bags.FRAME
    assert (depth.encoding, info.k.tolist()) == ("32FC1", CAMERA.matrix.ravel().tolist())
    metres, points = depth.data.view(np.float32).reshape(240, 320), cloud_of(cloud)
    assert metres[96, 160] == points[96, 160, 2] == pytest.approx(2, rel=0.03)
    assert points[96, 160, 3].tobytes() == bytes([VIEWS[0][96, 160]] * 3 + [255])
    assert np.nanmax(np.linalg.norm(points[..., :3], axis=2)) <= 4 < np.nanmax(metres)

    # In the level frame, x is ahead, y is to the left and z is up.
    level = np.linalg.inv(poses(topics["/tf"][0])[scan.header.frame_id])
    floor = cv2.transform(np.ascontiguousarray(points[200:, :, :3]), level[:3])
    assert np.nanmedian(floor[..., 2]) == pytest.approx(-0.4, abs=0.01)
    assert np.nanmedian(floor[:, :100, 1]) > 0
    angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
    assert (angles[-1], scan.range_max) == pytest.approx((scan.angle_max, 4), abs=1e-5)
    assert scan.ranges[np.abs(angles) < 0.1] == pytest.approx(2, rel=0.03)
    assert np.isposinf(scan.ranges[np.abs(angles + 0.3) < 0.1]).all()
    assert grid.info.origin.position.z == pytest.approx(-0.4, abs=0.01)
    ahead = grid.data.reshape(grid.info.height, grid.info.width)[grid.info.height // 2]
    assert (ahead[30], ahead[39:42].max(), ahead[50]) == (0, 100, -1)


def test_a_blind_frame_is_unknown_and_an_error(topics_of):
    dark = [np.zeros_like(VIEWS[0])] * 2
    topics = topics_of(bags.stereo_messages([VIEWS, dark], RIG), "--voxel", 0.1)
    assert np.isnan(topics["/scan"][1].ranges).all()
    assert (topics["/occupancy"][1].data == -1).all()
    assert [(cloud.height, cloud.width > 0) for cloud in topics["/points2"]] == [(1, 1), (1, 0)]
    assert [each.status[0].level for each in topics["/diagnostics"]] == [0, 2]


@pytest.mark.parametrize("swapped", [False, True])
def test_a_turned_or_swapped_view_has_a_frame_of_its_own(topics_of, swapped):
    """The wall is 1.5 m ahead of the raw left camera, and square to it."""
    rig = simulated_camera.RIG.resized(320, 240)
    names = ["/stereo/left/image_raw", "/stereo/right/image_raw"][:: -1 if swapped else 1]
    messages = bags.stereo_messages([simulated_camera.wall(rig, 1.5)], rig)
    topics = topics_of(messages, "--topics", ",".join(names))
    depth, cloud = topics["/depth/image_rect"][0], topics["/points2"][0]
    assert (depth.header.frame_id, cloud.header.frame_id) == (f"{bags.FRAME}_rect", bags.FRAME)
    first_from_left = rig.right_from_left if swapped else np.eye(4)
    expected = first_from_left @ rigid(rig.views[0].rotation.T, np.zeros(3))
    assert poses(topics["/tf"][0])[depth.header.frame_id] == pytest.approx(expected, abs=1e-5)
    points = np.ascontiguousarray(cloud_of(cloud)[..., :3])
    wall = cv2.transform(points, np.linalg.inv(first_from_left)[:3])[..., 2]
    sides = [np.nanmedian(side) for side in np.array_split(wall, 3, axis=1)]
    assert sides == pytest.approx([1.5] * 3, rel=0.015)


def test_a_rectified_topic_is_not_rectified_again(topics_of):
    raw = simulated_camera.RIG.resized(320, 240)
    views = simulated_camera.wall(box_scene.Rig.parallel(raw.views[0], raw.baseline), 1.5)
    topics = topics_of(bags.stereo_messages([views], raw, leaf="image_rect"))
    (depth,) = topics["/depth/image_rect"]
    assert depth.header.frame_id == bags.FRAME
    assert np.nanmedian(depth.data.view(np.float32)) == pytest.approx(1.5, rel=0.015)


@pytest.mark.parametrize("kind", bags.KINDS)
def test_a_cut_off_bag_leaves_its_whole_frames_and_fails_each_time(tmp_path, stereo, kind):
    file = bags.write(tmp_path / "run", kind, bags.stereo_messages([VIEWS] * 4, RIG))
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 87 // 100])
    for _ in range(2):
        ran = stereo(file, "--save", "depth.npy", "--save", "topics.mcap", "--save", "times.csv")
        assert ran.status == 1
        assert "is cut off" in ran.err
        assert "The 3 frames before that were saved" in ran.err
    assert len(list(tmp_path.glob("run.depth/*.npy"))) == 3
    assert len(bags.read_mcap(tmp_path / "run.topics.mcap")["/scan"]) == 3
    assert (tmp_path / "run.times.csv").read_text().split()[2] == "1,1700000000.173456789"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--heights 0.1,1", "--heights has no effect unless"),
        ("--voxel 0.1 --save scan.csv", "--voxel has no effect unless"),
        ("--mounting 0.4,10 --save points.pcd", "--mounting has no effect unless"),
        ("--heights 1,0.1 --save scan.csv", "the lower one first"),
        ("--heights 1 --save scan.csv", "two numbers"),
        ("--save scan.csv", "scan.csv needs depth in metres"),
        ("--topics /a,/b", "has no images on '/a'"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, stereo, options, message):
    bag = bags.write(tmp_path / "run", "ros1", bags.stereo_messages([VIEWS], rig=None))
    ran = stereo(bag, *options.split())
    assert ran.status
    assert message in ran.err
