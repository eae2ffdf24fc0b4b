import json

import cv2
import numpy as np
import pytest

import playdepth
from examples import simulated_robot
from playdepth.formats.documents import read_yaml
from playdepth.formats.ros.map_server import write_map_image
from playdepth.results.layers import Layers
from playdepth.results.messages import Messages
from tests import box_scene

CAMERA = simulated_robot.CAMERA.resized(320, 240)
# From 0.5 m to the right, the box is on the robot's left.
VIEWS = [simulated_robot.photograph(0, offset, CAMERA) for offset in (0.5, 0.62)]


@pytest.fixture(scope="module")
def result():
    return playdepth.load("sgm").predict(*VIEWS, playdepth.Rig.parallel(CAMERA, 0.12))


def read_map(path):
    """map_server's trinary rule, as a function of x and y."""
    facts = read_yaml(path)
    darkness = 1 - cv2.imread(path.with_name(facts["image"]), cv2.IMREAD_GRAYSCALE)[::-1] / 255
    states = [darkness > facts["occupied_thresh"], darkness < facts["free_thresh"]]
    cells = np.select(states, ["occupied", "free"], "unknown")
    x0, y0, _ = facts["origin"]
    return lambda x, y: cells[
        int((y - y0) / facts["resolution"]), int((x - x0) / facts["resolution"])
    ]


def test_the_map_is_read_as_map_server_reads_it(result, tmp_path):
    paths = result.save(tmp_path / 'a: "map".yaml', max_range=4)
    assert [path.suffix for path in paths] == [".yaml", ".pgm"]
    state = read_map(paths[0])
    assert "occupied" in (state(1.99, 0.5), state(2.01, 0.5))
    assert (state(2.01, -0.5), state(3, 0.75), state(0.1, 3)) == ("free", "unknown", "unknown")


def test_a_map_s_first_row_is_the_image_s_last(tmp_path):
    write_map_image(path := tmp_path / "map.pgm", np.int8([[0, 100], [-1, -1]]))
    assert path.read_bytes() == b"P5\n2 2\n255\n\xcd\xcd\xfe\x00"


def test_a_renamed_map_names_its_own_image(tmp_path, capfd):
    files = [box_scene.write(tmp_path / f"{n}.png", view) for n, view in enumerate(VIEWS)]
    (tmp_path / "0.occupancy.pgm").write_text("someone else's")
    options = "--focal", CAMERA.fx, "--baseline", 0.12, "--model", "sgm", "-o", tmp_path
    for _ in range(2):
        ran = box_scene.run(capfd, "stereo", *files, *options, "--save", "occupancy.yaml")
        assert ran.status == 0, ran.err
    (written,) = tmp_path.glob("*.yaml")
    assert read_yaml(written)["image"] == "0-2.occupancy.pgm"
    assert read_map(written)(1.5, 0) == "free"


def test_the_scan_and_the_ground(result, tmp_path):
    scan, ground = result.save(tmp_path, "scan.csv", "ground.json", heights=(0.1, 1))
    angles, ranges = np.loadtxt(scan, delimiter=",", skiprows=1).T
    assert angles == pytest.approx(result.scan().angles, abs=1e-6)
    np.testing.assert_allclose(ranges, result.scan(heights=(0.1, 1)).ranges, atol=1e-3)
    facts = json.loads(ground.read_text())
    assert (facts["height"], facts["tilt"]) == pytest.approx((0.4, 10), rel=0.03)
    (ground,) = result.save(tmp_path, "ground.json", mounting=(0.5, 12))
    assert json.loads(ground.read_text())["tilt"] == pytest.approx(12)


def test_pcd_holds_the_cloud_with_packed_colours(tmp_path):
    result = box_scene.exact()
    (path,) = result.save(tmp_path / "cloud.pcd", max_range=3)
    header, body = path.read_bytes().split(b"DATA binary\n")
    cloud = result.points(max_range=3)
    assert b"FIELDS x y z rgb\n" in header
    assert b"POINTS 2000\n" in header  # the box alone
    records = np.frombuffer(body, [("xyz", "<f4", 3), ("rgb", "<u4")])
    assert np.array_equal(records["xyz"], cloud.points)
    assert np.array_equal(records["rgb"] & 0xFFFFFF, cloud.colors @ [1 << 16, 1 << 8, 1])


def test_a_voxel_keeps_the_mean_of_its_points(result):
    cloud, thinned = result.points(), result.points(voxel=0.25)
    cells = np.floor(cloud.points / 0.25)
    assert len(thinned) == len(np.unique(cells, axis=0))
    for index in range(0, len(thinned), 97):
        inside = (cells == cells[cloud.pixels == thinned.pixels[index]]).all(axis=1)
        assert thinned.points[index] == pytest.approx(cloud.points[inside].mean(axis=0), abs=1e-4)
    assert len(result.points(max_range=0.1, voxel=0.25)) == 0
    for wrong in 0, np.nan, 1e-12:
        with pytest.raises(playdepth.InputError):
            result.points(voxel=wrong)


def test_disparity_gives_depth_by_stereo_msgs_own_formula():
    rig = playdepth.Rig.parallel(box_scene.CAMERA, 0.1, doffs=3)
    result = playdepth.load("sgm").predict(*box_scene.pair(), rig)
    message = Messages(Layers(result)).disparity()
    values = message.image.data.view(np.float32).reshape(result.depth.shape)
    valid = values >= message.min_disparity
    assert np.array_equal(valid, result.trusted())
    assert message.f * message.t / values[valid] == pytest.approx(result.depth[valid])
    assert values[60, 85] == pytest.approx(box_scene.BOX + 3, abs=0.2)
