"""Two cameras, and the conversions between disparity and depth."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from playdepth.geometry.arrays import Map, Matrix
from playdepth.geometry.camera import Camera
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note

# How far the principal point of a calibration with no image size may lie from the image's centre,
# as a share of each side. Real lenses stay within a few percent; half or twice the size gives 25%.
_CENTRE_TOLERANCE = 0.12


def rigid(rotation: Matrix, translation: Matrix) -> Matrix:
    """A 4x4 transform from a 3x3 rotation or a rotation vector, and a translation."""
    transform = np.eye(4)
    transform[:3, :3] = rotation if rotation.size == 9 else rotation_matrix(rotation)
    transform[:3, 3] = translation.ravel()
    return transform


def rotation_matrix(vector: Matrix) -> Matrix:
    """Rodrigues' formula: the turn about `vector` by its length in radians."""
    turns = np.linalg.norm(vector) / np.pi
    cross = np.cross(np.eye(3), vector.ravel())
    return np.eye(3) + np.sinc(turns) * cross + np.sinc(turns / 2) ** 2 / 2 * cross @ cross


@dataclass(frozen=True, eq=False)
class Rig:
    """A stereo camera. Disparity belongs to the left view: d = x_left - x_right."""

    left: Camera
    right: Camera
    right_from_left: Matrix
    """4x4; takes left-camera points into the right camera, so its x translation is -baseline."""
    metric: bool = True
    """Whether the translation is known to be in metres."""
    source: str = "The calibration"
    """What messages call it: the files that it was read from."""
    notes: tuple[Note, ...] = ()
    """What was assumed or corrected. Predictions repeat these."""
    modes: tuple[Rig, ...] = field(default=(), repr=False)
    """The same camera at the other image sizes that its file describes."""
    rectified_cameras: tuple[Camera, Camera] | None = field(default=None, repr=False)
    """The left and right views after rectification, where the file prescribes them."""

    @classmethod
    def parallel(
        cls, camera: Camera, baseline: float, *, doffs: float = 0.0, metric: bool = True
    ) -> Self:
        """A rectified rig whose right camera is `baseline` to the right of `camera`."""
        right_from_left = np.eye(4)
        right_from_left[0, 3] = -baseline
        return cls(camera, replace(camera, cx=camera.cx + doffs), right_from_left, metric)

    @classmethod
    def from_focal(cls, focal: float, baseline: float) -> Self:
        """A rectified, centred rig for images of any size, from pixels and metres."""
        _require_positive("focal length", focal, "pixels")
        _require_positive("baseline", baseline, "metres")
        return cls.parallel(Camera(focal, focal, math.nan, math.nan, 0, 0), baseline)

    @property
    def baseline(self) -> float:
        return float(np.linalg.norm(self.right_from_left[:3, 3]))

    @property
    def doffs(self) -> float:
        """How far the right principal point lies to the right of the left one, in pixels."""
        return self.right.cx - self.left.cx

    @property
    def is_rectified(self) -> bool:
        """Whether a point lands on the same row of both images as they are."""
        left, right = self.left, self.right
        if left.distorts or right.distorts:
            return False
        ideal = np.eye(4)
        ideal[0, 3] = -self.baseline
        gap = max(abs(left.fx - right.fx), abs(left.fy - right.fy), abs(left.cy - right.cy))
        return not gap > 1e-3 and float(np.abs(self.right_from_left - ideal).max()) < 1e-6

    def checked(self) -> Self:
        """This rig if stereo matching can use it, with a note if its cameras are swapped."""
        left, right = self.left, self.right
        if (left.width, left.height) != (right.width, right.height):
            raise InputError(
                f"{self.source}: the cameras' images are {left.width}x{left.height} and "
                f"{right.width}x{right.height}. Calibrate both at one size."
            )
        x, y, z = self.right_from_left[:3, 3]
        if self.baseline < 1e-6:
            raise InputError(
                f"{self.source}: both cameras are in the same place. Give the left and the right "
                "camera of a stereo calibration."
            )
        if abs(x) < max(abs(y), abs(z)):
            raise InputError(
                f"{self.source}: the cameras are not side by side (translation {x:.3g}, {y:.3g}, "
                f"{z:.3g}). For a vertical rig, turn the images by a quarter and calibrate."
            )
        if x < 0:
            return self
        text = "The calibration's cameras are swapped: the one that it calls right is on the left."
        return self.noting(Note(text, "calibration-swapped"))

    def noting(self, note: Note) -> Self:
        return replace(self, notes=(*self.notes, note))

    def with_baseline(self, baseline: float) -> Self:
        """The same rig with its cameras `baseline` metres apart, which makes it metric."""
        _require_positive("baseline", baseline, "metres")
        right_from_left = self.right_from_left.copy()
        right_from_left[:3, 3] *= baseline / self.baseline
        return replace(
            self,
            right_from_left=right_from_left,
            metric=True,
            notes=tuple(note for note in self.notes if note.code != "no-unit"),
            modes=tuple(mode.with_baseline(baseline) for mode in self.modes),
        )

    def swapped(self) -> Self:
        """The same two cameras with their roles exchanged."""
        ideal = self.rectified_cameras
        return replace(
            self,
            left=self.right,
            right=self.left,
            right_from_left=np.linalg.inv(self.right_from_left).astype(np.float64),
            modes=tuple(mode.swapped() for mode in self.modes),
            rectified_cameras=ideal and (ideal[1], ideal[0]),
        )

    def resized(self, width: int, height: int) -> Self:
        return self._with_cameras(lambda camera: camera.resized(width, height))

    def fitted(self, width: int, height: int) -> Rig:
        """This rig for images of the given size, with a note if that took an assumption."""
        if (self.left.width, self.left.height) == (width, height):
            return self
        if not self.left.width:
            return self._sized(width, height)
        mode = replace(self._mode_for(width, height), source=self.source, notes=self.notes)
        before = mode.left.width, mode.left.height
        if before == (width, height):
            return mode
        text = f"The calibration was rescaled from {before[0]}x{before[1]} to {width}x{height}."
        note = Note(text, "rescaled", calibrated_size=list(before), image_size=[width, height])
        return mode.resized(width, height).noting(note)

    def _mode_for(self, width: int, height: int) -> Rig:
        modes = sorted((self, *self.modes), key=lambda mode: mode.left.width)
        alike = [mode for mode in modes if mode.left.has_shape_of(width, height)]
        # Modes of one shape differ in field of view, so only a whole factor can choose among them.
        whole = [mode for mode in alike if mode.left.width % width == 0]
        if whole or len(alike) == 1:
            return (whole or alike)[0]
        sizes = " or ".join(f"{mode.left.width}x{mode.left.height}" for mode in alike or modes)
        problem = "which could come from any of them" if alike else "another shape"
        raise InputError(
            f"{self.source} is for {sizes} images, and these are {width}x{height}, {problem}. "
            "Use the images as the camera gave them, or a calibration made at their size."
        )

    def _sized(self, width: int, height: int) -> Self:
        """Give a size to a calibration that states none, if its principal points allow it."""
        sized = self._with_cameras(lambda camera: replace(camera, width=width, height=height))
        cx, cy = (self.left.cx + self.right.cx) / 2, (self.left.cy + self.right.cy) / 2
        if math.isnan(cx):
            centred = replace(sized.left, cx=(width - 1) / 2, cy=(height - 1) / 2)
            return replace(self, left=centred, right=centred)
        if max(abs(cx / width - 0.5), abs(cy / height - 0.5)) > _CENTRE_TOLERANCE:
            raise InputError(
                f"{self.source} gives no image size, and its centre suggests about "
                f"{2 * cx:.0f}x{2 * cy:.0f}, not {width}x{height}. Use images of the size that it "
                "was made at, or state that size in it (OpenCV: image_width and image_height)."
            )
        text = f"The calibration gives no image size; it was assumed to be for {width}x{height}."
        return sized.noting(Note(text, "size-assumed", image_size=[width, height]))

    def _with_cameras(self, change: Callable[[Camera], Camera]) -> Self:
        ideal = self.rectified_cameras
        return replace(
            self,
            left=change(self.left),
            right=change(self.right),
            modes=(),
            rectified_cameras=ideal and (change(ideal[0]), change(ideal[1])),
        )

    def depth(self, disparity: Map) -> Map:
        """z = fx B / (d + doffs) for a rectified rig: +inf at zero, and NaN beyond it."""
        depth = np.asarray(disparity + np.float32(self.doffs))
        with np.errstate(divide="ignore"):
            np.divide(np.float32(self.left.fx * self.baseline), depth, out=depth)
        if not depth.min(initial=0) >= 0:
            depth[depth < 0] = np.nan
        return depth

    def disparity(self, depth: Map) -> Map:
        """The inverse of `depth`."""
        return np.float32(self.left.fx * self.baseline) / depth - np.float32(self.doffs)


def _require_positive(name: str, value: float, unit: str) -> None:
    if not 0 < value < math.inf:
        raise InputError(f"The {name} is {value}. Give a positive number of {unit}.")
