import json
from dataclasses import replace

import numpy as np
import pytest

import playdepth
from playdepth import Camera, InputError, Rig, read_rig
from playdepth.core.frame import Frame
from playdepth.geometry.rig import rigid
from playdepth.stereo.rectification.readings import proven_rig
from tests.lenses import CAMERAS, depth_errors, room

PLAIN = Camera(230, 230, 159.5, 119.5, 320, 240)
BLANK = np.zeros((240, 320, 3), np.uint8)


def script_file(tmp_path, rig, *, transposed=False):
    turn = rig.right_from_left[:3, :3]
    entries = {"R": (turn.T if transposed else turn).tolist(), "unit": "m"}
    entries["T"] = rig.right_from_left[:3, 3].tolist()
    for n, camera in enumerate((rig.left, rig.right), start=1):
        entries |= {f"K{n}": camera.matrix.tolist(), f"D{n}": camera.distortion or [0] * 5}
    (tmp_path / "rig.json").write_text(json.dumps(entries))
    return read_rig(tmp_path / "rig.json")


def chain(tmp_path, focals):
    text = ""
    for n, (focal, shift) in enumerate(zip(focals, (0, -0.04, -0.12), strict=True)):
        pose = rigid(np.eye(3), np.array([shift, 0, 0])).tolist()
        text += f"cam{n}: {{intrinsics: [{focal}, {focal}, 159.5, 119.5], resolution: [320, 240], "
        text += f"distortion_model: none, T_cn_cnm1: {pose}, rostopic: /d435/infra{n}/image}}\n"
    (tmp_path / "camchain.yaml").write_text(text)
    return read_rig(tmp_path / "camchain.yaml")


@pytest.mark.parametrize("lens", ["fisheye", "pinhole"])
def test_the_images_tell_whose_four_coefficients_they_are(tmp_path, lens):
    camera = replace(CAMERAS["pinhole"], lens=lens, distortion=(0.02, -0.01, 0.002, 0))
    true = Rig.parallel(camera, 0.12)
    result = playdepth.load("sgm").predict(*room(true), script_file(tmp_path, true))
    assert depth_errors(result, [(30, 40)])[0][0] < 0.01
    assert ("fisheye" in [note.code for note in result.notes]) == (lens == "fisheye")


def test_four_coefficients_with_no_proof_are_refused_unless_only_a_pinhole_has_them(tmp_path):
    unsure = script_file(tmp_path, Rig.parallel(replace(PLAIN, distortion=(0.02, 0, 0, 0)), 0.1))
    with pytest.raises(InputError, match="distortion_model: fisheye"):
        proven_rig(Frame(BLANK, BLANK, rig=unsure))
    with pytest.raises(InputError, match="pinhole's or a fisheye's"):
        unsure.save(tmp_path / "rig.yaml")
    barrel = script_file(tmp_path, Rig.parallel(replace(PLAIN, distortion=(-0.3, 0, 0, 0)), 0.1))
    assert proven_rig(Frame(BLANK, BLANK, rig=barrel)).left.lens == "pinhole"


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize("transposed", [False, True])
def test_the_images_tell_a_transposed_rotation(tmp_path, transposed, swapped):
    camera = PLAIN.resized(640, 480)
    true = Rig(camera, camera, rigid(np.radians([0, 0.75, 0]), np.array([-0.12, 0, 0])))
    images = room(true)[:: -1 if swapped else 1]
    rig = proven_rig(Frame(*images, rig=script_file(tmp_path, true, transposed=transposed)))
    np.testing.assert_allclose(rig.right_from_left, true.right_from_left, atol=1e-9)


def test_the_images_tell_that_a_driver_has_rectified_a_fisheye():
    rig = Rig.parallel(CAMERAS["fisheye"], 0.03).resized(320, 240)
    rig = replace(rig, rectified_cameras=rig.views)
    for source, lens in (rig, "fisheye"), (rig.already_rectified(), "pinhole"):
        assert proven_rig(Frame(*room(source), rig=replace(rig))).left.lens == lens


def test_of_three_cameras_the_images_or_the_paths_must_prove_two(tmp_path):
    images = room(Rig.parallel(PLAIN, 0.12))
    proved = proven_rig(Frame(*images, rig=chain(tmp_path, (300, 230, 230))))
    assert proved.baseline == pytest.approx(0.12)

    alike = chain(tmp_path, (230, 230, 230))
    with pytest.raises(InputError, match=r"--cameras A,B.*cam1,cam2 \(0.12 m"):
        proven_rig(Frame(*images, rig=alike, name="cam0/left.png and cam0/right.png"))
    for name, x in ("cam1/0.png and cam2/0.png", -0.12), ("7_infra2.png and 7_infra0.png", 0.16):
        rig = proven_rig(Frame(*images, rig=alike, name=name))
        assert rig.right_from_left[0, 3] == pytest.approx(x)


def test_kittis_grey_cameras_take_no_colour_pictures(tmp_path):
    lines = (
        f"P{n}: 230 0 160 {tx} 0 230 120 0 0 0 1 0\n" for n, tx in enumerate((0, -23, 23, -23))
    )
    (tmp_path / "calib.txt").write_text("".join(lines))
    rig, red = read_rig(tmp_path / "calib.txt"), BLANK + np.uint8((200, 0, 0))
    assert proven_rig(Frame(red, red, rig=rig)).baseline == pytest.approx(0.2)
    grey = Frame(BLANK, BLANK, rig=rig, name="00/image_0/000002.png and 00/image_1/000002.png")
    assert proven_rig(grey).baseline == pytest.approx(0.1)
    with pytest.raises(InputError, match="--cameras"):
        proven_rig(replace(grey, name="left.png and right.png"))
