"""What the pair checks notice, mend and cost, and how well real cameras calibrate."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

import cv2
import numpy as np

import playdepth
from benchmarks.faults import dimmed, noise_pair, noise_view
from benchmarks.tables import DATA, print_table
from playdepth.core.sample import Sample
from playdepth.estimators.interface import Estimator
from playdepth.geometry.arrays import Image, Matrix
from playdepth.stereo.calibration.calibrate import Calibration, calibrate
from playdepth.stereo.calibration.shots import list_shots
from playdepth.stereo.rectification.alignment import align

SETS = "middlebury/MiddEval3", "middlebury/2003", "eth3d", "kitti2015", "kitti2012"
SQUARE = 0.025
NOISE_FRAMES = 200
_REPEATS = 7
# Where the carpet lies in EuRoC's rectified left view, as (top, bottom, left, right).
EUROC_FLOOR = 270, 430, 160, 340


def drifted(image: Image, pixels: float = 3, degrees: float = 0.3) -> Image:
    height, width = image.shape[:2]
    motion = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    motion[1, 2] += pixels
    return cv2.warpAffine(image, motion, (width, height))


def outcome(model: Estimator, left: Image, right: Image) -> set[str]:
    try:
        result = model.predict(left, right)
    except playdepth.InputError:
        return {"refused"}
    return {note.code for note in result.notes} | ({str(result.status)} - {"ok"})


def toed_in(sample: Sample) -> tuple[Image, Image]:
    """Cropped so that the nearer half of the scene alone keeps a positive disparity."""
    shift = max(1, round(float(np.nanmedian(sample.disparity))))
    return sample.left[:, shift:], sample.right[:, :-shift]


def check_rows(name: str, samples: list[Sample]) -> Iterator[tuple[str, str]]:
    model, ranged = playdepth.load(name), playdepth.load(name, max_disparity=127)

    def count(results: Iterator[bool]) -> str:
        return f"{sum(results)} of {len(samples)}"

    clean = (bool(outcome(model, s.left, s.right)) for s in samples)
    yield "clean pairs altered, noted, degraded or refused", count(clean)
    toed = (bool(outcome(model, *toed_in(s))) for s in samples)
    yield "toed-in pairs altered, noted, degraded or refused", count(toed)
    swapped = (outcome(model, s.right, s.left) == {"swapped"} for s in samples)
    yield "swapped pairs corrected", count(swapped)
    swapped = (outcome(ranged, s.right, s.left) == {"swapped"} for s in samples)
    yield "swapped pairs corrected, searching 0 to 127", count(swapped)


def noise_rows(name: str) -> Iterator[tuple[str, str]]:
    model, rig = playdepth.load(name), playdepth.Rig.from_focal(450, 0.11)
    blind = clouds = 0
    for seed in range(NOISE_FRAMES):
        result = model.predict(*noise_pair(seed), rig)
        blind, clouds = blind + (result.status == "blind"), clouds + bool(len(result.points()))
    yield "noise frames that are `blind`", f"{blind} of {NOISE_FRAMES}"
    yield "noise frames with any point", f"{clouds} of {NOISE_FRAMES}"


def right_and_kept(sample: Sample, result: playdepth.Prediction) -> float:
    """The percentage of the visible truth that a cloud would hold, right to 2 px."""
    scored = np.isfinite(sample.disparity)
    if sample.occluded is not None:
        scored &= ~sample.occluded
    right = np.abs(result.disparity - sample.disparity) <= 2
    return 100 * np.mean((result.trusted() & right)[scored])


def light_rows(name: str, samples: list[Sample]) -> Iterator[tuple[str, str]]:
    model, rng = playdepth.load(name), np.random.default_rng(0)
    for label, change in (
        ("as they are", lambda view: view),
        ("at a tenth of the light", lambda view: dimmed(view, rng)),
        ("the same with noise of 1 grey level", lambda view: dimmed(view, rng, 1)),
    ):
        kept, blind = [], 0
        for sample in samples:
            result = model.predict(change(sample.left), change(sample.right))
            kept.append(right_and_kept(sample, result))
            blind += result.status == "blind"
        yield f"pixels right and kept, {label}", f"{np.mean(kept):.1f}% ({blind} blind)"
    blind = 0
    for sample in samples:
        cover = noise_view(rng, sample.left.shape[1::-1], "white", 8, 2, 0)
        blind += model.predict(sample.left, cover).status == "blind"
    yield "right lens covered: `blind`", f"{blind} of {len(samples)}"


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
        for _ in range(_REPEATS):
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
            # The checks change a match in place, so each call gets a copy of its own.
            copies = [model.match(*pair) for _ in range(_REPEATS)]
            model.match = lambda *_, copies=copies: copies.pop()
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


def euroc_frame(model: str, folder: Path, name: str) -> playdepth.Prediction:
    cameras = folder / "mav0" / "cam0", folder / "mav0" / "cam1"
    rig = playdepth.read_rig(*(camera / "sensor.yaml" for camera in cameras))
    return playdepth.load(model).predict(*(camera / "data" / name for camera in cameras), rig)


def euroc_floor(result: playdepth.Prediction) -> tuple[float, float]:
    """The floor's RMS distance from a plane, and the camera's height above it, in metres."""
    top, bottom, left, right = EUROC_FLOOR
    window = np.s_[top:bottom, left:right]
    points = result.camera.unproject(result.depth)[window][result.trusted()[window]]
    normal = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2][2]
    return float(plane_distances(points).std()), float(abs(points.mean(axis=0) @ normal))


def euroc_rows(model: str, folder: Path) -> Iterator[tuple[str, str]]:
    names = [path.name for path in (folder / "mav0" / "cam0" / "data").glob("*.png")]
    results = [euroc_frame(model, folder, name) for name in names]
    bend, height = max(map(euroc_floor, results))
    yield "EuRoC floor, worst frame", f"{bend * 1000:.0f} mm RMS from a plane {height:.2f} m below"
    nearest = [result.points().points[:, 2].min() for result in results]
    yield "EuRoC, a still camera: nearest point", f"{min(nearest):.2f} to {max(nearest):.2f} m"
    window = max(r.measured[:100][r.image[:100, :, 0] == 255].mean() for r in results)
    yield "EuRoC's blown-out window: measured", f"{window:.1%}"


def model_rows(model: str, sets: list[list[Sample]]) -> Iterator[tuple[str, str]]:
    pairs = [sample for samples in sets for sample in samples]
    yield from check_rows(model, pairs)
    yield from noise_rows(model)
    yield from light_rows(model, pairs[::3])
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
