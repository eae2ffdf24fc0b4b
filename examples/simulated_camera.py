"""A stereo camera to practise on: python examples/simulated_camera.py FOLDER

Its lenses distort and its cameras are not parallel. It photographs a chessboard with 25 mm
squares into FOLDER/left and FOLDER/right, and a wall 1.5 m away as FOLDER/wall_{left,right}.png.
"""

import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from playdepth import Camera, Rig
from playdepth.formats.images import write_image
from playdepth.geometry.arrays import Grey, Matrix
from playdepth.geometry.rig import rigid
from playdepth.stereo.calibration.boards import Chessboard
from playdepth.stereo.rectification.warp import transform, undistort

BOARD = Chessboard(9, 6, 0.025)
RIG = Rig(
    Camera(520, 521, 324, 236, 640, 480, (-0.22, 0.06, 0.001, -0.001, 0)),
    Camera(526, 526, 313, 247, 640, 480, (-0.20, 0.05, -0.001, 0.001, 0)),
    rigid(np.radians([0.8, 1.2, -0.6]), np.array([-0.06, 0.0005, 0.001])),
)


def photograph(rig: Rig, picture: Grey, width: float, pose: Matrix) -> tuple[Grey, Grey]:
    """Both views of a flat picture, `width` metres wide, at a pose in the left camera."""
    size = width / picture.shape[1]
    x, y = -size * (np.array(picture.shape[::-1]) - 1) / 2
    from_pixels = np.array([[size, 0, x], [0, size, y], [0, 0, 0], [0, 0, 1]])

    def view(camera: Camera, pose: Matrix) -> Grey:
        seen = transform(np.linalg.inv(pose[:3] @ from_pixels), _rays(camera))
        seen = seen.astype(np.float32).reshape(camera.height, camera.width, 2)
        return cv2.remap(picture, seen, None, cv2.INTER_LINEAR, borderValue=130)

    return view(rig.left, pose), view(rig.right, rig.right_from_left @ pose)


def board_shots(rig: Rig, board: Chessboard, distance: float = 0.5) -> Iterator[tuple[Grey, Grey]]:
    """The board in nine places across the image, tilted in different ways."""
    square = 60
    sheet = cv2.GaussianBlur(np.pad(board.draw(square), square, constant_values=255), (0, 0), 1.5)
    rng = np.random.default_rng(0)
    for x, y in np.ndindex(3, 3):
        turn = np.radians(rng.uniform(-8, 8, 3) + 25 * np.array([y - 1, 1 - x, 0]))
        place = np.array([0.03 + 0.14 * (x - 1), 0.11 * (y - 1), distance])
        yield photograph(rig, sheet, len(sheet.T) / square * board.square, rigid(turn, place))


def wall(rig: Rig, distance: float) -> tuple[Grey, Grey]:
    """A speckled wall that faces the left camera."""
    speckles = np.random.default_rng(0).integers(0, 256, (300, 400), np.uint8)
    picture = cv2.resize(speckles, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    return photograph(rig, picture, 2.6 * distance, rigid(np.eye(3), np.array([0, 0, distance])))


@cache
def _rays(camera: Camera) -> Matrix:
    return undistort(camera, np.indices((camera.height, camera.width))[::-1].reshape(2, -1).T)


def main(folder: Path) -> None:
    shots = list(board_shots(RIG, BOARD))
    for index, side in enumerate(("left", "right")):
        (folder / side).mkdir(parents=True, exist_ok=True)
        for number, views in enumerate(shots, start=1):
            write_image(folder / side / f"{number}.png", views[index])
        write_image(folder / f"wall_{side}.png", wall(RIG, 1.5)[index])


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "practice"))
