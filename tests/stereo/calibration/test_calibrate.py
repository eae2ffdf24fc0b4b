import json
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from typer.testing import CliRunner

from benchmarks.robustness import SQUARE, measure_board
from examples.simulated_camera import BOARD, RIG, board_shots
from playdepth import Camera, InputError, load, read_rig
from playdepth.cli import app
from playdepth.formats.images import write_image
from playdepth.stereo.calibration.boards import Charuco, Chessboard, write_board
from playdepth.stereo.calibration.calibrate import calibrate
from playdepth.stereo.calibration.picture import draw_calibration
from playdepth.stereo.calibration.shots import list_shots


@pytest.fixture(scope="module")
def views():
    return list(board_shots(RIG, BOARD))


def side_by_side(folder, views):
    for number, pair in enumerate(views):
        write_image(folder / f"{number}.png", np.hstack(pair))
    return list_shots(folder)


def assert_is(rig, true):
    for found, camera in (rig.left, true.left), (rig.right, true.right):
        np.testing.assert_allclose(found.matrix, camera.matrix, atol=2)
    assert rig.baseline == pytest.approx(true.baseline, rel=0.005)
    np.testing.assert_allclose(rig.right_from_left, true.right_from_left, atol=0.004)


def run(*arguments):
    return CliRunner().invoke(app, ["calibrate", *map(str, arguments)], catch_exceptions=False)


def test_the_command_finds_the_board_and_the_rig_and_drops_bad_shots(tmp_path, views):
    moved = views[4][0], np.roll(views[4][1], 6, axis=0)
    blank = views[0][0], np.zeros_like(views[0][0])
    side_by_side(tmp_path, [*views, moved, blank])
    (tmp_path / "11.png").write_bytes(b"cut short")
    (tmp_path / ".DS_Store").write_bytes(b"")

    report = json.loads(
        run(tmp_path, "--square", "2.5cm", "-o", tmp_path / "r.yml", "--json").stdout
    )
    assert sorted(report["dropped"]) == sorted(str(tmp_path / f"{n}.png") for n in (9, 10, 11))
    assert report["row_error"] < 0.1
    assert 0.5 < report["coverage"] <= 1
    assert_is(read_rig(report["rig"]), RIG)


@pytest.mark.parametrize("output", ["camchain.yaml", "ros"])
def test_the_command_writes_for_kalibr_and_for_ros_and_harms_no_file(tmp_path, views, output):
    side_by_side(tmp_path, views)
    options = "--square", "25mm", "--corners", "9x6", "-o", tmp_path / "out" / output, "--json"
    theirs = tmp_path / "out" / ("ros/left.yaml" if output == "ros" else output)
    theirs.parent.mkdir(parents=True)
    theirs.write_text("another camera's")
    files = json.loads(run(tmp_path, *options).stdout)["files"]
    assert theirs.read_text() == "another camera's"
    assert len(files) == (2 if output == "ros" else 1)
    assert_is(read_rig(*files), RIG)


def test_a_charuco_board_may_leave_the_frame_and_names_its_own_markers(tmp_path):
    board = Charuco(9, 7, 0.04, "4X4_1000", old_layout=True)
    result = calibrate(side_by_side(tmp_path, board_shots(RIG, board)), Charuco(9, 7, 0.04))
    assert result.board == board
    assert min(len(seen.left.ids) for seen in result.used) < len(board.points)
    assert_is(result.rig, RIG)


def test_a_fisheye_rig(tmp_path):
    camera = Camera(260, 260, 322, 238, 640, 480, (0.02, -0.01, 0, 0), "fisheye")
    rig = replace(RIG, left=camera, right=replace(camera, cy=243))
    shots = side_by_side(tmp_path, board_shots(rig, BOARD, distance=0.22))
    result = calibrate(shots, BOARD, fisheye=True)
    assert result.rig.left.lens == "fisheye"
    assert_is(result.rig, rig)
    assert result.row_error < 0.2
    assert draw_calibration(result).shape[1] >= 2 * 640


def test_swapped_cameras_are_reported(tmp_path, views):
    result = calibrate(side_by_side(tmp_path, [pair[::-1] for pair in views]), BOARD)
    assert result.notes[0].code == "calibration-swapped"
    assert result.row_error < 0.1


def test_shots_that_cannot_give_a_rig_are_refused(tmp_path, views):
    with pytest.raises(InputError, match="Only 2 of 2 shots"):
        calibrate(side_by_side(tmp_path, views[:2]), BOARD)
    with pytest.raises(InputError, match="faces the same way"):
        calibrate(side_by_side(tmp_path, views[4:5] * 4), BOARD)
    with pytest.raises(InputError, match="same place"):
        calibrate(side_by_side(tmp_path, [(left, left) for left, _ in views[::2]]), BOARD)


def test_a_symmetric_board_is_numbered_alike_in_both_views():
    board = Chessboard(5, 5, 0.02)
    seen = board.find(np.pad(board.draw(20), 20, constant_values=255))
    for turns in range(4):
        turned = np.rot90(seen.pixels.reshape(5, 5, 2), turns).reshape(-1, 2)
        paired = board.pair(seen, seen._replace(pixels=turned + 7))
        np.testing.assert_array_equal(paired.pixels, seen.pixels + 7)


@pytest.mark.parametrize("board", [BOARD, Charuco(9, 6, 0.025)], ids=str)
def test_a_printed_board_has_its_true_size_on_a4(tmp_path, board):
    write_board(tmp_path / "board.png", board)
    with PIL.Image.open(tmp_path / "board.png") as page:
        metres = 0.0254 / page.info["dpi"][0]
        pixels = board.find(np.array(page.convert("L"))).pixels
    assert np.multiply(page.size, metres) == pytest.approx((0.297, 0.210), abs=1e-4)
    assert np.ptp(pixels, axis=0) * metres == pytest.approx((0.2, 0.125), abs=1e-4)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "size of a square"),
        ("--square 25", "not a length"),
        ("--square 0mm", "not a length"),
        ("--square 25mm --corners nine", "columns x rows"),
        ("--square 25mm --corners 900x6", "4 to 40"),
        ("--square 25mm -o rig.png", "YAML"),
        ("--square 25mm", "holds no images"),
    ],
)
def test_wrong_options_say_what_is_wanted(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        run(tmp_path, *options.split())


def test_real_shots(real_data):
    shots = list_shots(real_data / "cameras" / "opencv_chessboard")
    whole = calibrate(shots, SQUARE)
    assert len(whole.used) == 13
    assert whole.row_error <= 0.2

    for shot in shots:
        result = load("sgm").predict(*shot.read(), whole.rig)
        assert "drift" not in [note.code for note in result.notes]

    part = calibrate([shot for index, shot in enumerate(shots) if index % 4], whole.board)
    for seen in whole.used[::4]:
        size_error, bend = measure_board(part, seen.left.pixels, seen.right.pixels)
        assert size_error < 0.01
        assert bend < 0.005
