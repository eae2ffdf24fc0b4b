"""Calibration boards: finding their corners, and printing them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from playdepth.formats.images import shrunk
from playdepth.geometry.arrays import Grey, Matrix
from playdepth.runtime.atomic import replacing
from playdepth.runtime.errors import InputError
from playdepth.stereo.rectification.reduced import enlarged_pixels

_SEARCH_SIDE = 1280  # boards are found on an image this large, and refined on the full one
_FEWEST_CORNERS = 8
_MOST_SQUARES = 40
# The smaller dictionaries of each family are the start of its largest.
_DICTIONARIES = "5X5_1000", "4X4_1000", "6X6_1000", "7X7_1000", "ARUCO_ORIGINAL", "APRILTAG_36h11"
_A4 = 0.297, 0.210
_PRINT_MARGIN = 0.012
_PRINTED_SQUARE = 280  # pixels


class Corners(NamedTuple):
    """The inner corners of a board that one image shows."""

    ids: NDArray[np.intp]
    """Ascending indices into the board's `points`."""
    pixels: Matrix
    """(N, 2)."""

    def shared_with(self, other: Corners) -> Corners:
        shared = np.isin(self.ids, other.ids)
        return Corners(self.ids[shared], self.pixels[shared])


@dataclass(frozen=True)
class Chessboard:
    columns: int
    """Inner corners along a row: one fewer than the squares."""
    rows: int
    square: float
    """The side in metres."""

    def __post_init__(self) -> None:
        if not 3 <= min(self.columns, self.rows) <= max(self.columns, self.rows) < _MOST_SQUARES:
            raise InputError(f"A board has 4 to {_MOST_SQUARES} squares a side. Check its size.")
        if not 0 < self.square < 10:
            raise InputError(f"A square cannot be {self.square:g} m wide. Give its side in metres.")

    def __str__(self) -> str:
        return f"chessboard with {self.columns}x{self.rows} inner corners"

    @property
    def points(self) -> NDArray[np.float32]:
        """(N, 3) inner corners in metres, row by row."""
        y, x = np.divmod(np.arange(self.rows * self.columns), self.columns)
        return (np.column_stack([x, y, 0 * x]) * self.square).astype(np.float32)

    def as_seen_in(self, images: Sequence[Grey]) -> Self:
        """This board, with whatever a person need not know about it read from a few shots."""
        return self

    def find(self, image: Grey) -> Corners | None:
        small, size = shrunk(image, _SEARCH_SIDE), (self.columns, self.rows)
        quick = (
            cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
        )
        found, pixels = cv2.findChessboardCorners(small, size, flags=quick)
        if not found:
            found, pixels = cv2.findChessboardCornersSB(small, size)
        if not found:
            return None
        return _refined(image, small, np.arange(len(self.points)), pixels, reach=0.3)

    def pair(self, left: Corners, right: Corners) -> Corners:
        """`right`, numbered from the same corner as `left`: a board looks alike when turned."""
        grid = right.pixels.reshape(self.rows, self.columns, 2)
        turns = [np.rot90(grid, k) for k in range(4)]
        orders = [turned.reshape(-1, 2) for turned in turns if turned.shape == grid.shape]
        spokes = left.pixels - left.pixels.mean(axis=0)
        return Corners(right.ids, max(orders, key=lambda order: np.sum(order * spokes)))

    def draw(self, square: int) -> Grey:
        y, x = np.indices((self.rows + 1, self.columns + 1))
        return ((x + y) % 2 * 255).astype(np.uint8).repeat(square, axis=0).repeat(square, axis=1)


@dataclass(frozen=True)
class Charuco(Chessboard):
    """A chessboard with a marker in each white square, so that a part of it is enough."""

    dictionary: str = _DICTIONARIES[0]
    old_layout: bool = False
    """OpenCV before 4.6 began boards of an even height with a marker."""

    def __str__(self) -> str:
        return f"ChArUco board of {self.columns + 1}x{self.rows + 1} squares"

    def as_seen_in(self, images: Sequence[Grey]) -> Self:
        def markers(dictionary: str) -> int:
            detector = cv2.aruco.ArucoDetector(_dictionary(dictionary))
            return sum(
                len(detector.detectMarkers(shrunk(image, _SEARCH_SIDE))[0]) for image in images
            )

        def corners(board: Self) -> int:
            return sum(len(found.ids) for found in map(board.find, images) if found)

        dictionary = max(_DICTIONARIES, key=markers)
        boards = (
            replace(self, columns=columns, rows=rows, dictionary=dictionary, old_layout=old)
            for columns, rows in ((self.columns, self.rows), (self.rows, self.columns))
            for old in (False, True)
        )
        return max(boards, key=corners)

    def find(self, image: Grey) -> Corners | None:
        small = shrunk(image, _SEARCH_SIDE)
        pixels, ids = cv2.aruco.CharucoDetector(self._board()).detectBoard(small)[:2]
        if ids is None or not spans_a_plane(self.points[np.ravel(ids)]):
            return None
        # The markers' own corners lie an eighth of a square away.
        return _refined(image, small, np.asarray(ids, np.intp).ravel(), pixels, reach=0.08)

    def pair(self, left: Corners, right: Corners) -> Corners:
        return right

    def draw(self, square: int) -> Grey:
        size = (self.columns + 1) * square, (self.rows + 1) * square
        return np.asarray(self._board().generateImage(size), np.uint8)

    def _board(self) -> cv2.aruco.CharucoBoard:
        squares = self.columns + 1, self.rows + 1
        board = cv2.aruco.CharucoBoard(squares, 1.0, 0.75, _dictionary(self.dictionary))
        board.setLegacyPattern(self.old_layout)
        return board


def spans_a_plane(points: NDArray[np.float32]) -> bool:
    """Whether these board points are enough to give the board's pose."""
    rows, columns = (len(np.unique(points[:, axis])) for axis in (0, 1))
    return len(points) >= _FEWEST_CORNERS and min(rows, columns) >= 3


def find_chessboard(images: Sequence[Grey], square: float) -> Chessboard | None:
    """The chessboard that most of the images show."""
    sizes = set()
    for image in images:
        small = shrunk(image, _SEARCH_SIDE)
        found, _, grid = cv2.findChessboardCornersSBWithMeta(small, (3, 3), cv2.CALIB_CB_LARGER)
        if found:
            sizes.add((max(grid.shape), min(grid.shape)))
    # That search may lose a row, or take the board's frame for one. Of equals, the largest wins.
    boards = [Chessboard(*size, square) for size in sorted(sizes, key=math.prod, reverse=True)]
    if len(boards) > 1:
        boards.sort(key=lambda board: sum(board.find(image) is None for image in images))
    return boards[0] if boards else None


def write_board(path: Path, board: Chessboard) -> None:
    """A PDF or PNG that prints at the board's true size: on A4, or larger if need be."""
    if path.suffix.lower() not in (".pdf", ".png"):
        raise InputError(f"Cannot write a board as {path.name}. Name a .pdf or a .png file.")
    if board.square < 0.008:
        raise InputError("Squares under 8 mm do not print sharply enough. Choose larger ones.")
    pattern = PIL.Image.fromarray(board.draw(_PRINTED_SQUARE))
    per_metre = _PRINTED_SQUARE / board.square
    paper = _A4 if board.columns >= board.rows else _A4[::-1]
    width, height = (
        round(max(side + 2 * _PRINT_MARGIN * per_metre, least * per_metre))
        for side, least in zip(pattern.size, paper, strict=True)
    )
    page = PIL.Image.new("1", (width, height), 1)
    page.paste(pattern, ((width - pattern.width) // 2, (height - pattern.height) // 2))
    with replacing(path) as draft:
        page.save(draft, dpi=(per_metre * 0.0254,) * 2, title=str(board))


def _dictionary(name: str) -> cv2.aruco.Dictionary:
    return cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{name}"))


def _refined(image: Grey, small: Grey, ids: NDArray[np.intp], found: Any, reach: float) -> Corners:
    """Corners found on `small`, located on `image` in windows of `reach` times their spacing."""
    pixels = enlarged_pixels(found.reshape(-1, 2), small, image).astype(np.float32)
    gaps = np.linalg.norm(pixels[:, None] - pixels, axis=2)
    spacing = np.sort(gaps, axis=1)[:, 1].min()
    window = (max(2, round(reach * spacing)),) * 2
    until = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-3
    exact = cv2.cornerSubPix(image, pixels, window, (-1, -1), until).reshape(-1, 2)
    order = np.argsort(ids)
    return Corners(ids[order], exact[order].astype(np.float64))
