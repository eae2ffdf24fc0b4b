"""Files laid out as each tool writes them, and rigs written for other tools."""

import json
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from ruamel.yaml import YAML

from playdepth import Camera, InputError, Rig, read_rig
from playdepth.cli.rigs import rig_from
from playdepth.formats.calibration.ros import rig_from_camera_info
from playdepth.geometry.rig import rigid
from tests.lenses import CAMERAS

POSE = rigid(np.radians([0.8, 1.2, -0.6]), np.array([-0.12, 0.002, 0.001]))
BODY = rigid(np.array([0.3, -1.2, 1.0]), np.array([0.05, -0.07, 0.2]))
BODY_FROM = BODY, BODY @ np.linalg.inv(POSE)


def rig_of(lens="pinhole", pose=POSE):
    return Rig(CAMERAS[lens], replace(CAMERAS[lens], cx=315, cy=243), pose)


def assert_same(rig, true):
    assert (rig.left, rig.right, rig.metric) == (true.left, true.right, true.metric)
    np.testing.assert_allclose(rig.right_from_left, true.right_from_left, atol=1e-9)


def saved(path, content):
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def matrix(key, values):
    """With no space after `data:`, as in ORB-SLAM's own files."""
    rows, columns = np.atleast_2d(values).shape
    head = f"{key}: !!opencv-matrix\n   rows: {rows}\n   cols: {columns}\n   dt: d\n"
    return f"{head}   data:{np.ravel(values).tolist()}\n"


def numbers(camera, keys):
    values = camera.fx, camera.fy, camera.cx, camera.cy, *camera.distortion
    return dict(zip(keys.split(), values, strict=True))


def lines(entries, prefix=""):
    return "".join(f"{prefix}{key}: {value}\n" for key, value in entries.items())


@pytest.mark.parametrize("indent", ["  ", "    "])
def test_openvins(tmp_path, indent):
    rig, text = rig_of("fisheye"), "%YAML:1.0 # the file's type\n\n"
    for n, (camera, pose) in enumerate(zip((rig.left, rig.right), BODY_FROM, strict=True)):
        text += f"cam{n}:\n  T_imu_cam: # camera to IMU\n"
        text += "".join(f"{indent}- {row}\n" for row in pose.tolist())
        text += f"  intrinsics: {[camera.fx, camera.fy, camera.cx, camera.cy]}\n"
        text += f"  distortion_coeffs: {list(camera.distortion)}\n  resolution: [640, 480]\n"
        text += "  distortion_model: equidistant # or radtan\n"
    assert_same(read_rig(saved(tmp_path / "chain.yaml", text)), rig)


@pytest.mark.parametrize(
    ("lens", "model", "keys"),
    [
        ("pinhole", "PINHOLE", "fx fy cx cy k1 k2 p1 p2"),
        ("fisheye", "KANNALA_BRANDT", "mu mv u0 v0 k2 k3 k4 k5"),
        ("mei", "MEI", "gamma1 gamma2 u0 v0 xi k1 k2 p1 p2"),
    ],
)
def test_vins_fusion(tmp_path, lens, model, keys):
    rig, main = rig_of(lens), "%YAML:1.0\n"
    for n, camera in enumerate((rig.left, rig.right)):
        text = f"%YAML:1.0\n---\nmodel_type: {model}\nimage_width: 640\nimage_height: 480\n"
        entries = numbers(camera, keys)
        if "xi" in entries:
            text += f"mirror_parameters:\n   xi: {entries.pop('xi')}\n"
        saved(tmp_path / f"{n}.yaml", f"{text}projection_parameters:\n{lines(entries, '   ')}")
        main += f'cam{n}_calib: "{n}.yaml"  # beside this\n' + matrix(
            f"body_T_cam{n}", BODY_FROM[n]
        )
    assert_same(read_rig(config := saved(tmp_path / "config.yaml", main)), rig)

    moved = (tmp_path / "1.yaml").rename(tmp_path / "moved.yaml")
    assert_same(read_rig(config, tmp_path / "0.yaml", moved), rig)
    with pytest.raises(InputError, match=r"names .*1\.yaml, which is not there"):
        read_rig(config)
    with pytest.raises(InputError, match="main file"):
        read_rig(tmp_path / "0.yaml", moved)


@pytest.mark.parametrize(
    ("lens", "model", "terms", "left", "pose", "rows"),
    [
        ("pinhole", "PinHole", "k1 k2 p1 p2", "Camera1.", "Stereo.T_c1_c2", 4),
        ("fisheye", "KannalaBrandt8", "k1 k2 k3 k4", "Camera.", "Tlr", 3),
    ],
)
def test_orb_slam_3(tmp_path, lens, model, terms, left, pose, rows):
    rig, keys = rig_of(lens), f"fx fy cx cy {terms}"
    text = f'%YAML:1.0\nCamera.type: "{model}"\nCamera.width: 640\nCamera.height: 480\n'
    text += lines(numbers(rig.left, keys), left) + lines(numbers(rig.right, keys), "Camera2.")
    text += matrix(pose, np.linalg.inv(POSE)[:rows]) + "Viewer.PointSize:2\n"
    assert_same(read_rig(saved(tmp_path / "settings.yaml", text)), rig)


def test_orb_slam_2(tmp_path):
    text = "%YAML:1.0\n" + lines({"fx": 500, "fy": 500, "cx": 320, "cy": 240}, "Camera.")
    with pytest.raises(InputError, match="one camera"):
        read_rig(saved(tmp_path / "a.yaml", text))
    for baseline in "Camera.bf: 60.0\n", "Stereo.b: 0.12\n":
        rig = read_rig(saved(tmp_path / "a.yaml", text + baseline))
        assert (rig.is_rectified, rig.left.fx, rig.baseline) == (True, 500, 0.12)
    for side, info in zip(("LEFT", "RIGHT"), camera_infos(rig_of()), strict=True):
        text += f"{side}.width: 640\n{side}.height: 480\n"
        text += "".join(matrix(f"{side}.{key.upper()}", info[key]) for key in "kdrp")
    assert_same(read_rig(saved(tmp_path / "a.yaml", text)), rig_of())


@pytest.mark.parametrize(
    ("lens", "model", "terms"),
    [
        ("double-sphere", "ds", "xi alpha"),
        ("eucm", "eucm", "alpha beta"),
        ("fisheye", "kb4", "k1 k2 k3 k4"),
        ("fov", "fov", "w"),
    ],
)
def test_basalt(tmp_path, lens, model, terms):
    def pose(transform):
        turn = cv2.Rodrigues(transform[:3, :3])[0].ravel()
        half = np.linalg.norm(turn) / 2
        values = *transform[:3, 3], *(turn / (2 * half) * np.sin(half)), np.cos(half)
        return dict(zip(["px", "py", "pz", "qx", "qy", "qz", "qw"], values, strict=True))

    rig = rig_of(lens)
    cameras = [numbers(camera, f"fx fy cx cy {terms}") for camera in (rig.left, rig.right)]
    content = {
        "T_imu_cam": [pose(transform) for transform in BODY_FROM],
        "intrinsics": [{"camera_type": model, "intrinsics": camera} for camera in cameras],
        "resolution": [[640, 480]] * 2,
    }
    assert_same(read_rig(saved(tmp_path / "calib.json", {"value0": content})), rig)


def test_depthai(tmp_path):
    def socket(camera, target, pose):
        link = {"toCameraSocket": target, "rotationMatrix": pose[:3, :3].tolist()}
        link["translation"] = dict(zip("xyz", pose[:3, 3] * 100, strict=True))
        terms = [*camera.distortion, *[0] * 10]
        lens = {"intrinsicMatrix": camera.matrix.tolist(), "distortionCoeff": terms}
        return {"cameraType": 0, "width": 1280, "height": 800, "extrinsics": link, **lens}

    true = rig_of().resized(1280, 800)
    to_colour = rigid(np.eye(3), np.array([0.04, 0, 0]))
    sockets = (true.left, -1, np.zeros((4, 4))), (true.left, 2, POSE), (true.right, 0, to_colour)
    content = {
        "cameraData": [[n, socket(*sockets[n])] for n in (0, 2, 1)],
        "stereoRectificationData": {"leftCameraSocket": 1, "rightCameraSocket": 2},
    }
    assert_same(rig := read_rig(path := saved(tmp_path / "calib.json", content)), true)
    assert rig.fitted(1280, 720).left.cy == true.left.cy - 40
    other = read_rig(path, cameras="CAM_B,CAM_A")
    np.testing.assert_allclose(other.right_from_left, to_colour @ POSE, atol=1e-9)


@pytest.mark.parametrize(
    "text",
    [
        "500 0 320 0 500 240 0 0 1 \n0.12",
        "\ufeff# K\r\n5e+02 0 320\r\n0 500 240\r\n0 0 1\r\n\r\n.12\r\n",
        "[[500,0,320],[0,500,240],[0,0,1]]\n0.12\n",
        "500 0 320 0 500 240 0 0 1\n120\n",
    ],
)
def test_foundation_stereo(tmp_path, text):
    rig = read_rig(saved(tmp_path / "K.txt", text))
    assert (rig.left.fx, rig.left.cy, rig.baseline) == (500, 240, pytest.approx(0.12))


@pytest.mark.parametrize(
    "text",
    ["500 0 320 0 500 240 0 0 1\n0,12", "500,5 0 320 0 500 240 0 0 1\n0.1", "1 0 0 0 1 0 0 0 1"],
)
def test_decimal_commas_or_no_baseline_in_k_txt_are_errors(tmp_path, text):
    with pytest.raises(InputError, match=r"K\.txt: the (matrix|baseline)"):
        read_rig(saved(tmp_path / "K.txt", text))


def camera_infos(rig):
    infos = []
    for camera, view, x in zip((rig.left, rig.right), rig.views, (0, -rig.baseline), strict=True):
        projection = np.column_stack([view.matrix, (view.fx * x, 0, 0)])
        arrays = camera.matrix, camera.distortion or [0] * 5, view.rotation, projection
        info = {key: np.ravel(array).tolist() for key, array in zip("kdrp", arrays, strict=True)}
        infos.append(info | {"width": 640, "height": 480, "distortion_model": "plumb_bob"})
    return infos


@pytest.mark.parametrize("case", [str.upper, str.lower], ids=["ros1", "ros2"])
def test_printed_camera_info(tmp_path, case):
    paths = []
    for n, info in enumerate(camera_infos(rig_of())):
        message = lines({case(key) if len(key) == 1 else key: item for key, item in info.items()})
        paths.append(saved(tmp_path / f"{n}.txt", f"{message}binning_x: 0\n---\n" * 2 + "hea"))
    assert_same(read_rig(*paths), rig_of())


def test_camera_info_objects_with_binning_and_a_region():
    roi = SimpleNamespace(x_offset=40, y_offset=20, width=400, height=300, do_rectify=False)
    infos = [
        SimpleNamespace(**info | {"k": np.array(info["k"])}, roi=roi, binning_x=2, binning_y=2)
        for info in camera_infos(rig_of())
    ]
    rig = rig_from_camera_info(*infos)
    assert rig.left == Camera(210, 210.5, 141, 108, 200, 150, CAMERAS["pinhole"].distortion)
    assert rig.views[0].fx == rig_of().views[0].fx / 2
    np.testing.assert_allclose(rig.right_from_left, POSE, atol=1e-9)


@pytest.mark.parametrize("empty", [{"k": [0] * 9}, {"r": [0] * 9}, {"d": []}], ids=str)
def test_what_drivers_of_rectified_images_leave_empty(empty):
    true = Rig.parallel(Camera.from_fov(60, 640, 480), 0.1)
    assert_same(rig_from_camera_info(*(info | empty for info in camera_infos(true))), true)


@pytest.mark.parametrize(("focal", "metric"), [(330, True), (200, False)])
def test_the_baseline_that_ross_fisheye_calibrator_hides(focal, metric):
    camera = replace(CAMERAS["fisheye"], fx=focal, fy=focal, distortion=(0.02, -0.01, 0.002, 0))
    lens = camera.matrix, np.array(camera.distortion)
    pose = POSE[:3, :3].copy(), POSE[:3, 3].copy()
    found = cv2.fisheye.stereoRectify(*lens, *lens, (640, 480), *pose, cv2.CALIB_ZERO_DISPARITY)
    infos = []
    for turn, projection in zip(found[:2], found[2:4], strict=True):
        projection[:, :3] = camera.matrix @ turn
        infos.append({"K": lens[0], "D": lens[1], "R": turn, "P": projection})
    rig = rig_from_camera_info(*(info | {"width": 640, "height": 480} for info in infos))
    assert (rig.left, rig.metric) == (camera, metric)
    rig = rig if metric else rig.with_baseline(np.linalg.norm(pose[1]))
    np.testing.assert_allclose(rig.right_from_left, POSE, atol=1e-6)


@pytest.mark.parametrize(
    ("written", "baseline", "metric", "codes"),
    [(0.12, 0.12, True, []), (120, 0.12, True, ["millimetres"]), (12, 12, False, ["no-unit"])],
)
def test_a_baseline_that_cannot_be_metres(written, baseline, metric, codes):
    rig = rig_from_camera_info(*camera_infos(Rig.parallel(Camera.from_fov(60, 640, 480), written)))
    assert (rig.baseline, rig.metric) == (pytest.approx(baseline), metric)
    assert [note.code for note in rig.notes] == codes
    assert rig.with_baseline(0.1).notes == ()


def script_arrays(keys):
    rig = rig_of()
    lenses = [(camera.matrix, [(*camera.distortion, 0)]) for camera in (rig.left, rig.right)]
    arrays = *lenses[0], *lenses[1], POSE[:3, :3], POSE[:3, 3:]
    return {key: np.array(array) for key, array in zip(keys.split(), arrays, strict=True)}


@pytest.mark.parametrize(
    "keys",
    [
        "mtxL distL mtxR distR R T",
        "mtx_left dist_left mtx_right dist_right rot trans",
        "K0 D0 K1 D1 R t",
        "left_camera_matrix left_distortion right_camera_matrix right_distortion R T",
        "Camera_Matrix_1 Distortion_Coefficients_1 Camera_Matrix_2 Distortion_Coefficients_2 "
        "Rotation_Matrix Translation_Vector",
    ],
)
def test_a_scripts_npz(tmp_path, keys):
    extras = {"unit": "m", "image_size": (480, 640, 3), "map": np.zeros((480, 640)), "notes": {}}
    np.savez(tmp_path / "stereo.npz", **script_arrays(keys), **extras)
    assert_same(read_rig(tmp_path / "stereo.npz"), rig_of())


def test_an_npz_of_pickles_or_of_junk_is_refused(tmp_path):
    np.savez(tmp_path / "a.npz", calibration=script_arrays("M1 D1 M2 D2 R T"))
    with pytest.raises(InputError, match="pickles"):
        read_rig(tmp_path / "a.npz")
    with pytest.raises(InputError, match="as an npz"):
        read_rig(saved(tmp_path / "a.npz", "junk"))


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
def test_a_file_for_each_camera_with_flat_arrays(tmp_path, suffix):
    arrays = list(script_arrays("a b c d e f").values())
    paths = [tmp_path / f"{n}.{suffix}" for n in range(3)]
    for n, keys in enumerate([("K", "D"), ("camera_matrix", "dist_coeffs"), ("R", "T")]):
        storage = cv2.FileStorage(str(paths[n]), cv2.FILE_STORAGE_WRITE)
        storage.write(keys[0], arrays[2 * n])
        storage.write(keys[1], arrays[2 * n + 1].ravel())  # an opencv-nd-matrix
        storage.release()
    assert_same(read_rig(*paths).with_baseline(rig_of().baseline).fitted(640, 480), rig_of())


def test_matlabs_transposed_matrices(tmp_path):
    arrays = {key: array.T.tolist() for key, array in script_arrays("M1 D1 M2 D2 R T").items()}
    rig = read_rig(saved(tmp_path / "a.json", arrays | {"unit": "m"}))
    assert_same(rig.fitted(640, 480), rig_of())


@pytest.mark.parametrize("nest", ["[", "{a: ", "a: ", "- ", "-"])
def test_deep_nesting_does_not_reach_opencvs_parser(tmp_path, nest):
    with pytest.raises(InputError):
        read_rig(saved(tmp_path / "a.yml", "%YAML:1.0\nT:\n  " + nest * 200_000))


@pytest.mark.parametrize("shift", [(-0.12, 0, 0), (0.12, 0, 0), (0.01, -0.12, 0)], ids=str)
@pytest.mark.parametrize("name", ["rig.yaml", "camchain.yaml", "left.yaml", "folder"])
@pytest.mark.parametrize("lens", CAMERAS)
def test_a_written_rig_reads_back_the_same(tmp_path, lens, name, shift):
    rig = rig_of(lens, rigid(POSE[:3, :3], np.array(shift)))
    if name in ("left.yaml", "folder") and lens not in ("pinhole", "fisheye"):
        with pytest.raises(InputError, match=f"ROS has no {lens} lens"):
            rig.save(tmp_path / name)
        assert not any(tmp_path.iterdir())
    else:
        assert_same(again := read_rig(*rig.save(tmp_path / name)), rig)
        assert not again.doubt


@pytest.mark.parametrize("format", ["playdepth", "ros", "kalibr"])
def test_a_rectified_rig_keeps_its_doffs(tmp_path, format):
    rig = Rig.parallel(Camera.from_fov(60, 640, 480), 0.1, doffs=30)
    again = read_rig(*rig.save(tmp_path / "rig.yaml", format))
    assert_same(again, rig)
    assert again.is_rectified


def test_kalibrs_file_has_its_own_order_and_numbers_that_yaml_1_1_reads(tmp_path):
    camera = replace(CAMERAS["mei"], distortion=(1.7, -0.06, 0.17, 1e-05, 0))
    (path,) = Rig.parallel(camera, 0.1).save(tmp_path / "camchain.yaml")
    assert "[-0.06, 0.17, 0.00001, 0.0]" in path.read_text()
    second = YAML(typ="safe").load(path)["cam1"]
    assert (second["camera_model"], second["intrinsics"]) == ("omni", [1.7, 590, 591, 322, 236])
    assert second["T_cn_cnm1"][0] == [1, 0, 0, -0.1]


@pytest.mark.parametrize(
    ("rig", "name", "cause"),
    [
        (Rig.from_focal(500, 0.1), "rig.yaml", "fitted"),
        (replace(rig_of(), metric=False), "left.yaml", "with_baseline"),
        (
            Rig.parallel(Camera(9, 9, 4, 4, 9, 9, (0, 0, 0, 0, 0.1)), 1),
            "camchain.yaml",
            "more terms",
        ),
        (rig_of(), "rig.png", "YAML"),
    ],
)
def test_what_a_format_cannot_hold_is_not_written(tmp_path, rig, name, cause):
    with pytest.raises(InputError, match=cause):
        rig.save(tmp_path / name)
    assert not any(tmp_path.iterdir())


def test_cameras_are_picked_by_name_or_by_the_inputs_paths(tmp_path):
    text = "".join(
        f"P{n}: 500 0 320 {x} 0 500 240 0 0 0 1 0\n" for n, x in enumerate((0, -50, 20, -40))
    )
    calib = [saved(tmp_path / "calib.txt", text)]
    for cameras, inputs in ("0,1", ()), ("P0, P1", ()), (None, ["image_0", "image_1"]):
        rig = rig_from(calib, None, None, cameras, inputs)
        assert (rig.baseline, rig.doubt) == (0.1, "")
    assert read_rig(*calib, cameras=(2, 3)).baseline == 0.12
    for wrong in "0", "0,0", "0,7", "":
        with pytest.raises(InputError, match="two of 0, 1, 2, 3"):
            read_rig(*calib, cameras=wrong)
    with pytest.raises(InputError, match="with --calib"):
        rig_from(None, 500, 0.1, "0,1")


def test_millimetres_for_a_focal_length_or_a_baseline_do_not_pass_in_silence():
    with pytest.raises(InputError, match="millimetres"):
        Rig.from_focal(3.6, 0.12).fitted(640, 480)
    assert [note.code for note in Rig.from_focal(500, 120).notes] == ["long-baseline"]
