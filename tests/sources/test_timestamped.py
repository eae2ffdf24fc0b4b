import numpy as np
import pytest

from playdepth import InputError, read_rig
from playdepth.sources.interface import Reading
from playdepth.sources.items import mono_items
from playdepth.sources.kinds import Still, kind_of
from playdepth.sources.timestamped import TimestampedFolder
from tests import box_scene

P = "200 0 79.5 {} 0 200 59.5 0 0 0 1 0"


def frames(*paths, views=2):
    assert kind_of(paths) is TimestampedFolder
    return list(TimestampedFolder(paths, Reading(views)))


def write_cameras(folders, names):
    for name in names:
        for folder, view in zip(folders, box_scene.pair(), strict=False):
            box_scene.write(folder / name, view)


def test_euroc_has_its_own_stamps_and_rig(real_data):
    root = real_data / "cameras/euroc"
    cameras = root / "mav0/cam0", root / "mav0/cam1"
    for paths in [root], [root / "mav0"], cameras, [camera / "data" for camera in cameras]:
        found = frames(*paths)
        assert [frame.time.nanoseconds for frame in found] == sorted(
            int(file.stem) for file in cameras[0].glob("data/*")
        )
        assert found[0].time.frame_id == "cam0"
        assert found[0].rig.left == read_rig(*(each / "sensor.yaml" for each in cameras)).left


def test_kitti_odometry_takes_a_line_for_each_number(tmp_path):
    write_cameras([tmp_path / "image_0", tmp_path / "image_1"], ["000000.png", "000002.png"])
    (tmp_path / "times.txt").write_text("0.000000e+00\n1.037359e-01\n2.073381e-01\n")
    shifts = 0, -20, 0, -50
    lines = (f"P{n}: {P.format(shift)}\n" for n, shift in enumerate(shifts))
    (tmp_path / "calib.txt").write_text("".join(lines))
    found = frames(tmp_path)
    assert [frame.time.nanoseconds for frame in found] == [0, 207_338_100]
    assert found[0].rig.baseline == pytest.approx(0.1)  # the grey pair's
    (tmp_path / "times.txt").write_text("0\nsoon\n")
    with pytest.raises(InputError, match="line 2, is not SECONDS"):
        frames(tmp_path)


def test_kitti_raw_finds_its_day_s_calibration(tmp_path):
    cameras = [tmp_path / "drive" / name for name in ("image_02", "image_03")]
    write_cameras([camera / "data" for camera in cameras], ["0000000000.png"])
    for camera, fraction in zip(cameras, ("961661696", "951178112"), strict=True):
        (camera / "timestamps.txt").write_text(f"2011-09-26 13:02:25.{fraction}\n")
    calibration = f"P_rect_02: {P.format(0)}\nP_rect_03: {P.format(-20)}\n"
    (tmp_path / "calib_cam_to_cam.txt").write_text(calibration)
    (frame,) = frames(tmp_path / "drive")
    assert frame.time.nanoseconds == 1_317_042_145_961_661_696
    assert frame.rig.baseline == pytest.approx(0.1)
    assert np.array_equal([frame.left, frame.right], box_scene.pair())


def test_tum_gives_its_colour_frames_to_one_view(tmp_path):
    write_cameras([tmp_path / "rgb", tmp_path / "depth"], ["1305031102.175304.png"])
    listing = "# color images\n1305031102.175304 rgb/1305031102.175304.png\n"
    (tmp_path / "rgb.txt").write_text(listing)
    (frame,) = frames(tmp_path, views=1)
    assert frame.time.nanoseconds == 1_305_031_102_175_304_000
    for folder, sequence, kind in (
        ("", False, TimestampedFolder),
        ("rgb", False, Still),
        ("rgb", True, TimestampedFolder),
    ):
        (item,) = mono_items([str(tmp_path / folder)], tmp_path / "out", sequence=sequence)
        assert item.kind is kind
    with pytest.raises(InputError, match="playdepth mono"):
        frames(tmp_path)
