"""Calibrations whose numbers were typed wrongly must not give confident metres."""

import json

import numpy as np
import pytest

from playdepth import Camera, InputError, Rig, read_rig


def typed(folder, focal=457, centre=(319.5, 239.5), size=(640, 480), shift=0.12, unit="m"):
    matrix = [[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1]]
    entries = {"M1": matrix, "M2": matrix, "D1": [0] * 5, "D2": [0] * 5, "R": np.eye(3).tolist()}
    entries |= {"T": [-shift, 0, 0], "unit": unit} | ({"size": size} if size else {})
    (folder / "rig.json").write_text(json.dumps(entries))
    return read_rig(folder / "rig.json").fitted(640, 480)


@pytest.mark.parametrize(("shift", "unit"), [(0.12, "meters"), (120, "Millimetres"), (120, "m")])
def test_a_credible_baseline_is_in_metres(tmp_path, shift, unit):
    rig = typed(tmp_path, shift=shift, unit=unit)
    assert (rig.metric, rig.baseline) == (True, pytest.approx(0.12))


@pytest.mark.parametrize(("shift", "unit"), [(0.12, "mm"), (12, "m")])
def test_a_stated_unit_does_not_make_any_baseline_credible(tmp_path, shift, unit):
    assert not typed(tmp_path, shift=shift, unit=unit).metric


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        ({"focal": 914, "centre": (639, 479)}, "suggests about 1278x958"),
        ({"size": (1280, 960)}, "suggests about 639x479"),
        ({"focal": 2.8}, "millimetres"),
        ({"focal": 2.8, "size": None}, "millimetres"),
    ],
)
def test_a_size_or_focal_length_of_another_scale_is_refused(tmp_path, slip, cause):
    with pytest.raises(InputError, match=cause):
        typed(tmp_path, **slip)


def test_an_odd_rig_of_our_own_reads_back(tmp_path):
    rig = Rig.parallel(Camera(900, 900, 639, 479, 640, 480), 12)
    read = read_rig(*rig.save(tmp_path / "rig.yaml"))
    assert (read.left, read.baseline, read.metric) == (rig.left, 12, True)


def test_the_folder_that_holds_a_ros_calibration_is_read(tmp_path):
    Rig.parallel(Camera.from_fov(70, 640, 480), 0.12).save(tmp_path)
    assert read_rig(tmp_path).baseline == pytest.approx(0.12)


def test_a_matrix_alone_lacks_its_baseline(tmp_path):
    (tmp_path / "K.txt").write_text("457 0 320\n0 457 240\n0 0 1\n")
    with pytest.raises(InputError, match="baseline"):
        read_rig(tmp_path / "K.txt")
