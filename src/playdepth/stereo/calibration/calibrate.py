"""A rig from shots of a board."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import mode
from typing import Any, NamedTuple

import cv2
import numpy as np

from playdepth.geometry import Camera, Rig
from playdepth.geometry.arrays import Image, Matrix
from playdepth.geometry.rig import rigid
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.runtime.threads import for_each
from playdepth.stereo.calibration.boards import Chessboard, Corners, find_chessboard, spans_a_plane
from playdepth.stereo.calibration.shots import Shot
from playdepth.stereo.rectification.alignment import align
from playdepth.stereo.rectification.reduced import grey
from playdepth.stereo.rectification.warp import coefficients, undistort

_FEWEST_SHOTS = 4
_LEAST_TILT = 10  # degrees between two boards; parallel boards cannot give the focal length
_SAMPLED_SHOTS = 5
_COVERAGE_GRID = 8, 6


class _Model(NamedTuple):
    fisheye: bool
    pinhole_flags: int


class Sighting(NamedTuple):
    """The board's corners in both views of one shot."""

    shot: Shot
    left: Corners
    right: Corners

    @property
    def shared(self) -> tuple[Corners, Corners]:
        return self.left.shared_with(self.right), self.right.shared_with(self.left)


@dataclass(frozen=True)
class Calibration:
    """A rig, and how well it fits the shots."""

    rig: Rig
    board: Chessboard
    used: list[Sighting]
    dropped: dict[str, str]
    """The reason for each shot that was left out, by name."""
    reprojection_error: float
    """Pixels, RMS."""

    @property
    def row_error(self) -> float:
        """How far apart a corner's rows are after rectification, in pixels.

        It is an RMS, as other calibrators report, since corners have no false matches.
        """
        alignment = align(self.rig, self.rig.left.width, self.rig.left.height)
        shared = (sighting.shared for sighting in self.used)
        pairs = (alignment.points(left.pixels, right.pixels) for left, right in shared)
        gaps = np.concatenate([left[:, 1] - right[:, 1] for left, right in pairs])
        return float(np.sqrt(np.mean(gaps**2)))

    @property
    def coverage(self) -> float:
        """The share of the cells of an 8x6 grid that hold a corner, in the worse view."""
        span = (0, self.rig.left.width), (0, self.rig.left.height)
        views = [s.left.pixels for s in self.used], [s.right.pixels for s in self.used]
        counts = (np.histogramdd(np.vstack(view), _COVERAGE_GRID, span)[0] for view in views)
        return min(float(np.mean(count > 0)) for count in counts)

    @property
    def notes(self) -> list[Note]:
        """What would make the calibration better."""
        notes = []
        if self.rig.is_swapped:
            side = "lower" if self.rig.is_vertical else "right"
            text = (
                f"The first camera is the {side} one. Keep giving its images first with this rig."
            )
            notes.append(Note(text, "calibration-swapped"))
        if self.row_error > max(0.5, self.rig.left.width / 2000):
            text = (
                "The row error is high. Use a flat, still board in good light, and --fisheye for "
                "a lens wider than about 110 degrees."
            )
            notes.append(Note(text, "row-error"))
        if self.coverage < 0.7:
            text = "The edges of the image are a guess. Add shots with the board in its corners."
            notes.append(Note(text, "coverage"))
        return notes

    def as_dict(self) -> dict[str, Any]:
        return {
            "board": str(self.board),
            "image_size": [self.rig.left.width, self.rig.left.height],
            "used": [sighting.shot.name for sighting in self.used],
            "dropped": self.dropped,
            "row_error": self.row_error,
            "reprojection_error": self.reprojection_error,
            "coverage": self.coverage,
            "baseline": self.rig.baseline,
            "focal": self.rig.left.fx,
            "notes": [note.as_dict() for note in self.notes],
        }


def calibrate(
    shots: Sequence[Shot],
    board: Chessboard | float,
    *,
    fisheye: bool = False,
    k3: bool = True,
    progress: Callable[[int, int], None] | None = None,
) -> Calibration:
    """Fit a rig. For `board`, a square's side in metres means the chessboard in the shots.

    Without `k3`, a pinhole gets the four distortion terms that Kalibr has.
    """
    model = _Model(fisheye, 0 if k3 else cv2.CALIB_FIX_K3)
    board = _identify(shots, board)
    used, dropped, size = _sight(shots, board, progress)
    while True:
        if len(used) < _FEWEST_SHOTS:
            reason = "".join(f" ({name}: {why})" for name, why in list(dropped.items())[:1])
            raise InputError(
                f"Only {len(used)} of {len(shots)} shots are of use{reason}. Take 10 or more, with "
                f"the {board} in both views."
            )
        rig, errors = _fit(used, board, size, model)
        worst = int(errors.argmax())
        if errors[worst] <= max(3 * np.median(errors), 0.5, size[0] / 2000):
            break
        why = f"it is {errors[worst]:.1f} px off the others: blurred, or the board moved"
        dropped[used.pop(worst).shot.name] = why
    _require_tilts(rig.left, used, board)
    rig = replace(rig.checked(), rectified_cameras=rig.views)
    return Calibration(rig, board, used, dropped, float(np.sqrt(np.mean(errors**2))))


def _identify(shots: Sequence[Shot], board: Chessboard | float) -> Chessboard:
    if type(board) is Chessboard:
        return board
    images = []
    for shot in shots[:: max(1, len(shots) // _SAMPLED_SHOTS)]:
        try:
            images.append(grey(shot.read()[0]))
        except InputError:
            continue  # reported with the dropped shots
    if isinstance(board, Chessboard):
        return board.as_seen_in(images)
    if found := find_chessboard(images, board):
        return found
    raise InputError(
        "No chessboard was recognised in the shots. Give its inner corners, as in --corners 9x6, "
        "or a ChArUco board's squares, as in --charuco 10x7."
    )


def _sight(
    shots: Sequence[Shot], board: Chessboard, progress: Callable[[int, int], None] | None
) -> tuple[list[Sighting], dict[str, str], tuple[int, int]]:
    """The shots of the commonest size that show the board, why the others do not, and that size."""
    outcomes: dict[Shot, Sighting | str] = {}
    sizes: dict[Shot, tuple[int, int]] = {}

    def look(shot: Shot) -> None:
        try:
            left, right = shot.read()
        except InputError as error:
            outcomes[shot] = str(error)
        else:
            sizes[shot] = left.shape[1], left.shape[0]
            outcomes[shot] = _sighting(shot, left, right, board)
        if progress:
            progress(len(outcomes), len(shots))

    for_each(look, shots)
    size = mode(sizes[shot] for shot in shots if shot in sizes) if sizes else (0, 0)
    used, dropped = [], {}
    for shot in shots:
        if isinstance(outcome := outcomes[shot], str):
            dropped[shot.name] = outcome
        elif sizes[shot] != size:
            dropped[shot.name] = f"it is not {size[0]}x{size[1]} like the others"
        else:
            used.append(outcome)
    return used, dropped, size


def _sighting(shot: Shot, left: Image, right: Image, board: Chessboard) -> Sighting | str:
    if not (in_left := board.find(grey(left))):
        return "no board in the left view"
    if not (in_right := board.find(grey(right))):
        return "no board in the right view"
    if not spans_a_plane(board.points[in_left.shared_with(in_right).ids]):
        return "the views share too little of the board"
    return Sighting(shot, in_left, board.pair(in_left, in_right))


def _fit(
    sightings: list[Sighting], board: Chessboard, size: tuple[int, int], model: _Model
) -> tuple[Rig, Matrix]:
    """The rig, and each shot's RMS reprojection error."""
    try:
        left = _fit_camera([s.left for s in sightings], board, size, model)
        right = _fit_camera([s.right for s in sightings], board, size, model)
        return _fit_pose(sightings, board, left, right, model)
    except cv2.error as error:
        raise InputError(
            "No camera fits these shots. Take 10 or more, with the board tilted in different ways "
            "and filling a good part of the image."
        ) from error


def _fit_camera(
    views: list[Corners], board: Chessboard, size: tuple[int, int], model: _Model
) -> Camera:
    points = [board.points[view.ids][None] for view in views]
    pixels = [view.pixels.astype(np.float32)[None] for view in views]
    if not model.fisheye:
        fitted = cv2.calibrateCamera(
            points, pixels, size, np.eye(3), np.zeros(5), flags=model.pinhole_flags
        )
        return _camera(fitted[1], fitted[2], size, "pinhole")
    # OpenCV's fisheye fit converges only from near the answer, so it starts from several widths.
    flags = cv2.fisheye.CALIB_RECOMPUTE_EXTRINSIC | cv2.fisheye.CALIB_FIX_SKEW
    flags |= cv2.fisheye.CALIB_USE_INTRINSIC_GUESS
    fits, failures = [], []
    for fov in 70, 100, 125:
        guess = Camera.from_fov(fov, *size).matrix
        try:
            fits.append(
                cv2.fisheye.calibrate(points, pixels, size, guess, np.zeros(4), flags=flags)
            )
        except cv2.error as error:
            failures.append(error)
    if not fits:
        raise failures[0]
    fitted = min(fits, key=lambda fit: fit[0])
    return _camera(fitted[1], fitted[2], size, "fisheye")


def _fit_pose(
    sightings: list[Sighting], board: Chessboard, left: Camera, right: Camera, model: _Model
) -> tuple[Rig, Matrix]:
    size = left.width, left.height
    shared = [sighting.shared for sighting in sightings]
    points = [board.points[pair[0].ids] for pair in shared]
    # OpenCV's joint fit of two fisheye lenses is fragile, so those stay as they are.
    joint = not model.fisheye
    pixels: list[Any] = []
    lenses: list[Any] = []
    for side, camera in enumerate((left, right)):
        views = [pair[side].pixels for pair in shared]
        if not joint:
            focal, centre = (camera.fx, camera.fy), (camera.cx, camera.cy)
            views = [undistort(camera, view) * focal + centre for view in views]
        pixels.append([view.astype(np.float32) for view in views])
        lenses += [camera.matrix, coefficients(camera) if joint else np.zeros(5)]
    flags = (
        cv2.CALIB_USE_INTRINSIC_GUESS | model.pinhole_flags if joint else cv2.CALIB_FIX_INTRINSIC
    )
    arguments: list[Any] = [points, *pixels, *lenses, size, np.eye(3), np.zeros(3)]
    fitted = cv2.stereoCalibrateExtended(*arguments, flags=flags)
    if joint:
        left, right = (_camera(fitted[n], fitted[n + 1], size, "pinhole") for n in (1, 3))
    errors = np.sqrt(np.mean(np.square(fitted[-1]), axis=1))
    return Rig(left, right, rigid(fitted[5], fitted[6])), errors


def _camera(matrix: Any, distortion: Any, size: tuple[int, int], lens: str) -> Camera:
    return Camera.from_matrix(matrix, *size, tuple(distortion.ravel().tolist()), lens)


def _require_tilts(camera: Camera, sightings: list[Sighting], board: Chessboard) -> None:
    normals = []
    for sighting in sightings:
        points, rays = board.points[sighting.left.ids], undistort(camera, sighting.left.pixels)
        turn = cv2.solvePnP(points, rays, np.eye(3), np.zeros(4))[1]
        normals.append(cv2.Rodrigues(turn)[0][:, 2])
    if np.abs(np.inner(normals, normals)).min() > np.cos(np.radians(_LEAST_TILT)):
        raise InputError(
            "The board faces the same way in every shot, which leaves the focal length open. "
            "Add shots with it tilted by 20 to 45 degrees to each side."
        )
