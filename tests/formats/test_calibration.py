import re
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from examples.simulated_camera import RIG
from playdepth import InputError, read_rig

K, IDENTITY = "500, 0, 320, 0, 500, 240, 0, 0, 1", "1, 0, 0, 0, 1, 0, 0, 0, 1"
LENS = "-0.2, 1e-05, 0, 0"


def projection(offset):
    return f"500, 0, 320, {offset}, 0, 500, 240, 0, 0, 0, 1, 0"


def matrix(key, data):
    return f"{key}: !!opencv-matrix\n   dt: d\n   data: [ {data} ]\n"


def ros(offset):
    return (
        f"image_width: 640\nimage_height: 480\ncamera_matrix:\n  data: [{K}]\n"
        f"distortion_model: plumb_bob\ndistortion_coefficients:\n  data: [{LENS}, 0]\n"
        f"rectification_matrix:\n  data: [{IDENTITY}]\n"
        f"projection_matrix:\n  data: [{projection(offset)}]\n"
    )


def ost(offset):
    return (
        f"# oST version 5.0 parameters\n[image]\nwidth\n640\nheight\n480\n[stereo/camera]\n"
        f"camera matrix\n{K}\ndistortion\n{LENS}\nrectification\n{IDENTITY}\n"
        f"projection\n{projection(offset)}\n"
    ).replace(",", "")


def euroc(y):
    # The cameras' x axis is the body's y axis.
    return (
        f"%YAML:1.0\nT_BS:\n  data: [0, -1, 0, 0.3, 1, 0, 0, {y}, 0, 0, 1, 0, 0, 0, 0, 1]\n"
        "resolution: [640, 480]\nintrinsics: [500, 500, 320, 240] #fu, fv, cu, cv\n"
        f"distortion_model: radial-tangential\ndistortion_coefficients: [{LENS}]\n"
    )


def zed_mode(mode, focal):
    camera = f"fx={focal}\nfy={focal}\ncx=320\ncy=240\nk1=-0.2\nk2=1e-05\n"
    return f"[LEFT_CAM_{mode}]\n{camera}[RIGHT_CAM_{mode}]\n{camera}"


KALIBR_CAMERA = (
    "  camera_model: pinhole\n  intrinsics: [500, 500, 320, 240]\n  resolution: [640, 480]\n"
    f"  distortion_model: equidistant\n  distortion_coeffs: [{LENS}]\n"
)
# Each describes a rig with a focal length of 500 px and a baseline of 0.1.
FILES = {
    "middlebury": [
        "cam0=[500 0 320; 0 500 240; 0 0 1]\ncam1=[500 0 350; 0 500 240; 0 0 1]\n"
        "doffs=30\nbaseline=100\nwidth=640\nheight=480\n"
    ],
    "kitti": [
        "calib_time: 09-Jan-2012 13:57:47\nS_rect_02: 6.4e+02 4.8e+02\n"
        f"P_rect_02: {projection(20)}\nP_rect_03: {projection(-30)}\n".replace(",", "")
    ],
    "kitti odometry": [f"P2: {projection(20)}\nP3: {projection(-30)}\n".replace(",", "")],
    "opencv": [
        "%YAML:1.0\n---\n" + "".join(matrix(f"M{n}", K) + matrix(f"D{n}", LENS) for n in (1, 2)),
        "%YAML:1.0\n---\n" + matrix("R", IDENTITY) + matrix("T", "-0.1, 0., 0."),
    ],
    "ros": [ros(0), ros(-50)],
    "ost": [ost(0) + ost(-50)],
    "kalibr": [
        f"cam0:\n{KALIBR_CAMERA}cam1:\n{KALIBR_CAMERA}  T_cn_cnm1:\n  - [1, 0, 0, -0.1]\n"
        "  - [0, 1, 0, 0]\n  - [0, 0, 1, 0]\n  - [0, 0, 0, 1]\n"
    ],
    "euroc": [euroc(-0.04), euroc(0.06)],
    "zed": [
        zed_mode("HD", 500) + zed_mode("FHD", 1000) + "[STEREO]\nBaseline=100\nCV_HD=0\nCV_FHD=0\n"
    ],
}
SAVINGS = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "commented": lambda text: "\n# cam0: and T_BS: à gauche\n" + text.replace("\n", "  \n\n"),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibrations")

    def read(*texts):
        paths = [folder / f"камера {index}.TXT" for index in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text.encode())
        return read_rig(*paths)

    return read


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_rig(read, name, saving):
    rig = read(*map(SAVINGS[saving], FILES[name]))
    assert (rig.left.fx, rig.left.cx, rig.left.cy) == (500, 320, 240)
    np.testing.assert_allclose(rig.right_from_left[:3], np.c_[np.eye(3), (-0.1, 0, 0)], atol=1e-12)
    assert rig.doffs == (30 if name == "middlebury" else 0)
    assert rig.left.lens == ("fisheye" if name == "kalibr" else "pinhole")
    assert rig.is_rectified or rig.left.distortion[:2] == (-0.2, 1e-5)
    assert rig.metric == (name != "opencv")


def test_opencv_files_are_metres_only_when_told(read):
    intrinsics, extrinsics = FILES["opencv"]
    rig = read(intrinsics, extrinsics)
    assert [note.code for note in rig.notes] == ["no-unit"]
    for metric in rig.with_baseline(0.001), read(intrinsics, extrinsics + "unit: cm\n"):
        assert (metric.metric, metric.notes, metric.baseline) == (True, (), pytest.approx(0.001))


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_files_that_opencv_wrote(tmp_path, suffix):
    path = tmp_path / f"rig{suffix}"
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for n, camera in enumerate((RIG.left, RIG.right), start=1):
        storage.write(f"cameraMatrix{n}", camera.matrix)
        storage.write(f"distCoeffs{n}", np.array([camera.distortion], float))
    storage.write("R", RIG.right_from_left[:3, :3])
    storage.write("T", RIG.right_from_left[:3, 3:])
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.release()
    rig = read_rig(path)
    assert (rig.left, rig.right) == (RIG.left, RIG.right)
    np.testing.assert_allclose(rig.right_from_left, RIG.right_from_left, atol=1e-12)


def test_our_rig_file_reads_back_here_and_in_opencv(tmp_path):
    path = tmp_path / "rig.yaml"
    replace(RIG, rectified_cameras=RIG.views).save(path)
    rig = read_rig(path)
    assert (rig.left, rig.right, rig.metric, rig.notes) == (RIG.left, RIG.right, True, ())

    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_READ)
    assert storage.getNode("unit").string() == "m"
    assert storage.getNode("image_width").real() == 640
    np.testing.assert_array_equal(storage.getNode("T").mat(), RIG.right_from_left[:3, 3:])
    point = np.array([0.1, -0.2, 2, 1])
    left, right = (storage.getNode(key).mat() @ point / 2 for key in ("P1", "P2"))
    back = storage.getNode("Q").mat() @ (left[0], left[1], left[0] - right[0], 1)
    np.testing.assert_allclose(back / back[3], point)


def test_a_zed_file_serves_each_of_its_modes(read):
    rig = read(*FILES["zed"])
    sizes = (1280, 720), (1920, 1080), (640, 360), (960, 540)
    assert [rig.fitted(*size).left.fx for size in sizes] == [500, 1000, 250, 500]
    with pytest.raises(InputError, match="any of them"):
        rig.fitted(1600, 900)


def test_ros_files_name_their_own_order(read):
    assert read(ros(-50), ros(0)).notes == ()
    assert [note.code for note in read(ros(0), ros(50)).notes] == ["calibration-swapped"]


def edited(name, old, new):
    assert any(old in text for text in FILES[name])
    return [text.replace(old, new) for text in FILES[name]]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ([""], "not a calibration of Middlebury"),
        (edited("middlebury", "baseline=100", ""), "baseline is missing"),
        (edited("middlebury", "baseline=100", "baseline=100,5"), "'100,5'"),
        (edited("middlebury", "baseline=100", "baseline=nan"), "'nan'"),
        (edited("middlebury", "baseline=100", "baseline=-100"), "positive"),
        (edited("middlebury", "doffs=30", "doffs=30\ndoffs=31"), "two different values"),
        (edited("middlebury", "; 0 0 1", ""), "cam0 has 6 numbers, not 9"),
        (edited("middlebury", "width=640", "width=0"), "whole pixels"),
        (edited("ros", K, "500, 0, 0, 0, 500, 0, 320, 240, 1"), "transposed"),
        (edited("opencv", IDENTITY, K), "R is not a rotation"),
        (edited("opencv", "-0.1, 0., 0.", "0, 0, -0.1"), "not side by side"),
        (edited("opencv", "---", "---\nplaydepth_rig_version: 2"), "Upgrade"),
        (edited("opencv", "---", "---\nunit: feet"), "unit is 'feet'"),
        (FILES["opencv"][:1], "no extrinsics"),
        (FILES["ros"][:1], "one camera"),
        ([ros(0), ros(0)], "no baseline"),
        ([ros(0), ros(-50).replace("640", "800")], "one size"),
        (edited("ros", K, "0, " * 8 + "0"), "never calibrated"),
        ([euroc(0), euroc(0)], "same place"),
        ([ros(0), euroc(0)], "different formats"),
        (FILES["middlebury"] * 2, "alone"),
        (edited("kalibr", "pinhole", "ocam"), "'ocam' is not supported"),
        (edited("kalibr", "equidistant", "fov"), "a fov lens takes 1"),
        (edited("zed", "Baseline=100", ""), "baseline is missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_file_and_the_cause(read, texts, cause):
    with pytest.raises(InputError, match=f"камера 0.*{cause}"):
        read(*texts)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.txt"):
        read_rig(tmp_path / "absent.txt")


@settings(max_examples=200)
@given(st.sampled_from(sorted(FILES)), st.data())
def test_a_damaged_file_gives_a_usable_rig_or_an_input_error(read, name, data):
    pieces = re.split(r"([\s,=:\[\]]+)", FILES[name][0])
    junk = st.sampled_from(["", "0", "-1", "1e999", "[", "{}", "true", "\n", "*a", "~", "[[1]]"])
    pieces[data.draw(st.integers(0, len(pieces) - 1))] = data.draw(junk)
    with suppress(InputError):
        rig = read("".join(pieces), *FILES[name][1:])
        assert np.isfinite(rig.right_from_left).all()
        assert min(rig.left.fx, rig.right.fy, rig.baseline) > 0


@pytest.mark.parametrize(
    ("files", "x"),
    [
        ("euroc/mav0/cam0/sensor.yaml euroc/mav0/cam1/sensor.yaml", -0.11007),
        ("kalibr/camchain-imucam-euroc.yaml", -0.11007),
        ("kalibr/camchain-imucam-fla.yaml", -0.20006),
        ("kitti_raw/2011_09_26/calib_cam_to_cam.txt", -0.53273),
        ("opencv_chessboard/intrinsics.yml opencv_chessboard/extrinsics.yml", -3.34271),
        ("ros_swapped/left.yaml ros_swapped/right.yaml", 0.06310),
        ("ros_swapped/ost.txt", 0.06310),
        ("zed/SN1267.conf", -0.12),
    ],
)
def test_real_files(real_data, files, x):
    rig = read_rig(*(real_data / "cameras" / name for name in files.split()))
    assert rig.right_from_left[0, 3] == pytest.approx(x, abs=1e-5)


def test_kitti_has_a_rig_for_its_unrectified_images_too(real_data):
    rig = read_rig(real_data / "cameras/kitti_raw/2011_09_26/calib_cam_to_cam.txt")
    raw = rig.fitted(1392, 512)
    assert rig.fitted(1242, 375).is_rectified
    assert not raw.is_rectified
    assert raw.baseline == pytest.approx(rig.baseline, abs=1e-3)
