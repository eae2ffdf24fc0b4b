"""On real rclpy, and only in a namespace with no network but loopback: DDS multicasts."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from examples import simulated_robot
from tests import box_scene

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = "rclpy", "sensor_msgs", "stereo_msgs", "nav_msgs", "diagnostic_msgs"


@pytest.fixture
def with_ros(loopback_only, tmp_path):
    """Runs Python, and returns the JSON that it prints last."""
    if missing := [package for package in PACKAGES if not find_spec(package)]:
        pytest.skip(f"needs ROS 2's {missing[0]}")

    def run(*arguments):
        done = subprocess.run(
            [*loopback_only, sys.executable, *map(str, arguments)],
            cwd=ROOT,
            env=os.environ | {"ROS_LOG_DIR": str(tmp_path)},
            capture_output=True,
            text=True,
            timeout=300,
        )
        if "cannot open shared object file" in done.stderr:
            pytest.skip("needs ROS 2's libraries on LD_LIBRARY_PATH")
        assert done.returncode == 0, done.stderr
        assert "Traceback" not in done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return run


def client(with_ros, options):
    return with_ros("-m", "benchmarks.ros_client", "--width", 320, *options.split())


def test_pairs_come_back_with_their_stamps_and_frames(with_ros):
    facts = client(
        with_ros,
        "--pairs 4 --rate 3 --namespace /head --skew 2000000 "
        "--subscribe depth/image_rect disparity points2 scan occupancy "
        "--node --ros-args -r __ns:=/head -p approximate_sync:=true",
    )
    assert facts["answered"][-1] == facts["sent"][-1]
    assert set(facts["answered"]) <= set(facts["sent"])
    assert facts["depth_ahead"] == pytest.approx(2, rel=0.03)
    assert facts["frames"]["points2"] == facts["frames"]["disparity"] == "left_optical"
    assert facts["frames"]["scan"] == facts["frames"]["occupancy"] == "left_optical_level"
    assert facts["reliability"] == ["BEST_EFFORT", "RELIABLE"]
    assert "stamps differ" in facts["diagnostics"]
    assert facts["exit"] == 0


def test_a_flood_is_dropped_and_not_queued(with_ros):
    names = "left/image_rect", "right/image_rect", "depth/image_rect", "points2"
    remaps = " ".join(f"-r {name}:=/head/{name}" for name in names)
    facts = client(
        with_ros, f"--pairs 200 --rate 1000 --namespace /head --node --ros-args {remaps}"
    )
    assert len(facts["answered"]) < 150
    assert facts["answered"][-1] == facts["sent"][-1]
    assert facts["answered"] == sorted(set(facts["answered"]))


READ_BACK = """
import importlib, json, sys
from mcap.reader import make_reader
from rclpy.serialization import deserialize_message
stamps = {}
for schema, channel, record in make_reader(open(sys.argv[1], "rb")).iter_messages():
    package, _, name = schema.name.split("/")
    if package != "tf2_msgs":
        kind = getattr(importlib.import_module(package + ".msg"), name)
        stamp = deserialize_message(record.data, kind).header.stamp
        stamps.setdefault(channel.topic, []).append(stamp.sec * 10**9 + stamp.nanosec)
print(json.dumps(stamps))
"""


def test_rclpy_reads_a_written_bag(with_ros, tmp_path, capfd):
    simulated_robot.main(bag := tmp_path / "run.mcap")
    options = "--model", "sgm", "--frames", 2, "--save", "topics.mcap", "-o", tmp_path
    assert box_scene.run(capfd, "stereo", bag, *options).status == 0
    stamps = with_ros("-c", READ_BACK, tmp_path / "run.topics.mcap")
    assert len(stamps) == 6
    for times in stamps.values():
        assert times == [simulated_robot.START, simulated_robot.START + simulated_robot.PERIOD]


def test_a_misspelt_option_is_not_handed_to_ros(capfd):
    ran = box_scene.run(capfd, "ros", "--modle", "sgm")
    assert (ran.status, "no option --modle" in ran.err) == (2, True)
