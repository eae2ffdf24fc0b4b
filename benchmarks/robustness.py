"""What the pair checks notice, mend and cost, and how well real cameras calibrate."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

import cv2
import numpy as np

import playdepth
from benchmarks.tables import DATA, print_table
from playdepth.core.sample import Sample
from playdepth.estimators.interface import Estimator
from playdepth.geometry.arrays import Image, Matrix
from playdepth.stereo.calibration.calibrate import Calibration, calibrate
from playdepth.stereo.calibration.shots import list_shots
from playdepth.stereo.rectification.alignment import align

SETS = "middlebury/MiddEval3", "middlebury/2003", "eth3d", "kitti2015", "kitti2012"
SQUARE = 0.025
# Where the carpet lies in EuRoC's rectified left view, as (top, bottom, left, right).
EUROC_FLOOR = 270, 430, 160, 340


def drifted(image: Image, pixels: float = 3, degrees: float = 0.3) -> Image:
    height, width = image.shape[:2]
    motion = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    motion[1, 2] += pixels
    return cv2.warpAffine(image, motion, (width, height))


def outcome(model: Estimator, left: Image, right: Image) -> set[str]:
    try:
        return {note.code for note in model.predict(left, right).notes}
    except playdepth.InputError:
        return {"refused"}


def toed_in(sample: Sample) -> tuple[Image, Image]:
    """Cropped so that the nearer half of the scene alone keeps a positive disparity."""
    shift = max(1, round(float(np.nanmedian(sample.disparity))))
    return sample.left[:, shift:], sample.right[:, :-shift]


def check_rows(name: str, samples: list[Sample]) -> Iterator[tuple[str, str]]:
    model, ranged = playdepth.load(name), playdepth.load(name, max_disparity=127)

    def count(results: Iterator[bool]) -> str:
        return f"{sum(results)} of {len(samples)}"

    clean = (bool(outcome(model, s.left, s.right)) for s in samples)
    yield "clean pairs altered, noted or refused", count(clean)
    toed = (bool(outcome(model, *toed_in(s))) for s in samples)
    yield "toed-in pairs altered, noted or refused", count(toed)
    swapped = (outcome(model, s.right, s.left) == {"swapped"} for s in samples)
    yield "swapped pairs corrected", count(swapped)
    swapped = (outcome(ranged, s.right, s.left) == {"swapped"} for s in samples)
    yield "swapped pairs corrected, searching 0 to 127", count(swapped)


def drift_rows(name: str, samples: list[Sample]) -> Iterator[tuple[str, str]]:
    moved = [replace(sample, right=drifted(sample.right)) for sample in samples]
    clean, mended, raw = (
        playdepth.evaluate(playdepth.load(name, checks=checks), pairs).scores["bad-2"]
        for pairs, checks in ((samples, True), (moved, True), (moved, False))
    )
    yield "Middlebury bad-2, clean", f"{clean:.2f}%"
    yield "right view moved 3 px and turned 0.3°", f"{mended:.2f}% ({mended / clean:.2f} x)"
    yield "the same with `checks=False`", f"{raw:.2f}% ({raw / clean:.2f} x)"


def cost_rows(samples: list[Sample]) -> Iterator[tuple[str, str]]:
    """`predict` around a match that is already there, so that only what surrounds it is timed."""

    def seconds(call: Callable[..., object], *pair: Image) -> float:
        times = []
        for _ in range(7):
            start = time.perf_counter()
            call(*pair)
            times.append(time.perf_counter() - start)
        return median(times)

    for size, disparities in ((320, 240), 64), ((741, 500), 64), ((1920, 1080), 256):
        around, matching = [], []
        for sample in samples[::3]:
            pair = [cv2.resize(view, size) for view in (sample.left, sample.right)]
            model = playdepth.load("sgm", max_disparity=disparities - 1)
            matching.append(seconds(model.match, *pair))
            model.match = lambda *_, match=model.match(*pair): match  # noqa: B008
            around.append(seconds(model.predict, *pair))
        cost, share = median(around) * 1000, median(around) / median(matching)
        yield f"checks and depth at {size[0]}x{size[1]}", f"{cost:.2f} ms ({share:.0%} of matching)"


def plane_distances(points: Matrix) -> Matrix:
    centred = points - points.mean(axis=0)
    return centred @ np.linalg.svd(centred, full_matrices=False)[2][2]


def measure_board(calibration: Calibration, left: Matrix, right: Matrix) -> tuple[float, float]:
    """From a board's corners in both views: its relative error in size, and its RMS bend."""
    camera = calibration.rig.left
    alignment = align(calibration.rig, camera.width, camera.height)
    left, right = alignment.points(left, right)
    depth = alignment.rig.depth(left[:, 0] - right[:, 0])
    rays = np.column_stack([left, np.ones(len(left))]) @ np.linalg.inv(alignment.rig.left.matrix).T
    points, true = rays * depth[:, None], calibration.board.points
    size, true_size = (np.linalg.norm(p - p.mean(axis=0)) for p in (points, true))
    return abs(size / true_size - 1), plane_distances(points).std() / np.ptp(true[:, 0])


def calibration_rows(folder: Path) -> Iterator[tuple[str, str]]:
    shots = list_shots(folder)
    whole = calibrate(shots, SQUARE)
    yield f"chessboard row error, {len(whole.used)} pairs", f"{whole.row_error:.2f} px RMS"
    errors = []
    for fold in range(4):
        held_out = whole.used[fold::4]
        rest = [shot for shot in shots if shot not in [seen.shot for seen in held_out]]
        part = calibrate(rest, whole.board)
        errors += [measure_board(part, seen.left.pixels, seen.right.pixels) for seen in held_out]
    size, bend = np.max(errors, axis=0)
    yield "board left out: worst error in size", f"{size:.2%}"
    yield "board left out: worst bend, RMS", f"{bend:.2%} of its width"


def euroc_floor(model: str, folder: Path, name: str) -> tuple[float, float]:
    """The floor's RMS distance from a plane, and the camera's height above it, in metres."""
    cameras = folder / "mav0" / "cam0", folder / "mav0" / "cam1"
    rig = playdepth.read_rig(*(camera / "sensor.yaml" for camera in cameras))
    result = playdepth.load(model).predict(*(camera / "data" / name for camera in cameras), rig)
    top, bottom, left, right = EUROC_FLOOR
    window = np.s_[top:bottom, left:right]
    points = result.camera.unproject(result.depth)[window][result.trusted()[window]]
    normal = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2][2]
    return float(plane_distances(points).std()), float(abs(points.mean(axis=0) @ normal))


def euroc_rows(model: str, folder: Path) -> Iterator[tuple[str, str]]:
    names = [path.name for path in (folder / "mav0" / "cam0" / "data").glob("*.png")]
    bend, height = max(euroc_floor(model, folder, name) for name in names)
    yield "EuRoC floor, worst frame", f"{bend * 1000:.0f} mm RMS from a plane {height:.2f} m below"


def model_rows(model: str, sets: list[list[Sample]]) -> Iterator[tuple[str, str]]:
    yield from check_rows(model, [sample for samples in sets for sample in samples])
    yield from drift_rows(model, sets[0])
    yield from euroc_rows(model, DATA / "cameras" / "euroc")


def main() -> None:
    if not DATA.is_dir():
        print(f"These tables need the real pairs in {DATA}.")
        return
    sets = [list(playdepth.open_dataset(DATA / name)) for name in SETS]
    board = calibration_rows(DATA / "cameras" / "opencv_chessboard")
    print_table(("measure", "result"), [*cost_rows(sets[0]), *board])
    columns = zip(model_rows("sgm", sets), model_rows("refined", sets), strict=True)
    print_table(("measure", "`sgm`", "`refined`"), ((*fast, best[1]) for fast, best in columns))


if __name__ == "__main__":
    main()
