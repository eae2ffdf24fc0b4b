"""Two cameras, and the conversions between disparity and depth."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from playdepth.geometry import rig_files
from playdepth.geometry.arrays import Map, Matrix
from playdepth.geometry.camera import Camera
from playdepth.geometry.camera_names import CameraName, named_pair
from playdepth.geometry.epipolar import are_parallel, baseline_axis, parallel_views
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note

# How far the principal point of a calibration with no image size may lie from the image's centre,
# as a share of each side. Real lenses stay within a few percent; half or twice the size gives 25%.
_CENTRE_TOLERANCE = 0.12
_WIDEST_PINHOLE = 165  # degrees
LIKELY_BASELINES = 0.001, 5.0
"""Metres, from an endoscope's to a train's. Others are mostly a mistake of unit."""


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
    labels: tuple[CameraName, ...] = field(default=(), repr=False)
    """The left and right cameras', where the file has more cameras."""
    alternatives: tuple[Rig, ...] = field(default=(), repr=False)
    """Other readings of the same file, which the images may prove right."""
    doubt: str = field(default="", repr=False)
    """Unless empty, no reading is likelier than another: the error if the images prove none."""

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
        camera = Camera(focal, focal, math.nan, math.nan, 0, 0)
        return cls.parallel(camera, 1).with_baseline(baseline)

    @property
    def baseline(self) -> float:
        return float(np.linalg.norm(self.right_from_left[:3, 3]))

    @property
    def doffs(self) -> float:
        """How far the right principal point lies to the right of the left one, in pixels."""
        return self.right.cx - self.left.cx

    @property
    def is_vertical(self) -> bool:
        """Whether one camera is above the other. The upper one then plays the left one's part."""
        return baseline_axis(self.right_from_left) == 1

    @property
    def is_swapped(self) -> bool:
        """Whether the camera that is called right is the left one, or the upper one."""
        return bool(self.right_from_left[int(self.is_vertical), 3] > 0)

    @property
    def views(self) -> tuple[Camera, Camera]:
        """The rectified cameras: the calibration's own, if it has ones that fit."""
        if self.rectified_cameras and are_parallel(*self.rectified_cameras, self.right_from_left):
            return self.rectified_cameras
        if self.is_rectified:
            return replace(self.left, rotation=np.eye(3)), replace(self.right, rotation=np.eye(3))
        return parallel_views(self.left, self.right, self.right_from_left)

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
        if abs(z) > max(abs(x), abs(y)) or self.right_from_left[2, 2] < 0.25:
            raise InputError(
                f"{self.source}: the cameras are not side by side (translation {x:.3g}, {y:.3g}, "
                f"{z:.3g}), or face different ways. Give two that look at one scene."
            )
        _check_focal_length(left)
        rig = self._height_first() if _off_centre(left) > _CENTRE_TOLERANCE else self
        if not rig.is_swapped:
            return rig
        place = "second is the upper one" if rig.is_vertical else "right is on the left"
        text = f"The calibration's cameras are swapped: the one that it calls {place}."
        return rig.noting(Note(text, "calibration-swapped"))

    def noting(self, note: Note) -> Self:
        return replace(self, notes=(*self.notes, note))

    def with_baseline(self, baseline: float) -> Self:
        """The same rig with its cameras `baseline` metres apart, which makes it metric."""
        _require_positive("baseline", baseline, "metres")
        right_from_left = self.right_from_left.copy()
        right_from_left[:3, 3] *= baseline / self.baseline
        notes = [note for note in self.notes if "baseline" not in note.facts]
        if baseline > LIKELY_BASELINES[1]:
            text = f"The baseline was taken as {baseline:g} metres. Is it in millimetres?"
            notes.append(Note(text, "long-baseline", baseline=baseline))
        return replace(
            self,
            right_from_left=right_from_left,
            metric=True,
            notes=tuple(notes),
            modes=tuple(mode.with_baseline(baseline) for mode in self.modes),
            alternatives=tuple(other.with_baseline(baseline) for other in self.alternatives),
        )

    def for_paths(self, first: str, second: str) -> Rig:
        """Of many cameras, the pair that two images' paths name. If they name none, this rig."""
        readings = self, *self.alternatives
        named = named_pair({label for rig in readings for label in rig.labels}, first, second)
        for rig in readings:
            if named in (rig.labels, rig.labels[::-1]):
                rig = rig if rig.labels == named else rig.swapped()
                return replace(rig, alternatives=(), doubt="")
        return self

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> list[Path]:
        """Write a calibration in the format "playdepth", "ros" or "kalibr", and return its files.

        By default a folder or left.yaml means ROS's two files, and camchain.yaml Kalibr's.
        """
        format = rig_files.format_for(Path(path), format)
        if self.doubt:
            raise InputError(self.doubt)
        if math.isnan(self.left.cx) or (format != "playdepth" and not self.left.width):
            raise InputError("The rig has no image size. Save rig.fitted(width, height).")
        shortest, longest = LIKELY_BASELINES
        if format != "playdepth" and not (self.metric and shortest <= self.baseline <= longest):
            raise InputError(
                f"A {format} file is in metres, and a baseline of {self.baseline:.4g} may not be. "
                "Save rig.with_baseline(metres), or in playdepth's format."
            )
        views = self.views if self.rectified_cameras or format == "ros" else None
        cameras = self.left, self.right
        contents = rig_files.Contents(cameras, self.right_from_left, self.metric, views)
        return rig_files.write(Path(path), format, contents)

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
            labels=self.labels[::-1],
            alternatives=tuple(other.swapped() for other in self.alternatives),
        )

    def seen_as(self, views: tuple[Camera, Camera]) -> Rig:
        """The rig of two rectified views of this one's cameras."""
        pose = np.eye(4)
        pose[int(self.is_vertical), 3] = self.baseline if self.is_swapped else -self.baseline
        return Rig(*views, pose, self.metric, self.source, self.notes)

    def already_rectified(self) -> Rig | None:
        """The rig for images that a driver has rectified, if the calibration says how it would."""
        if (views := self.views) is not self.rectified_cameras:
            return None
        text = "The images were rectified already, so only the calibration's projections were used."
        return self.seen_as(views).noting(Note(text, "already-rectified"))

    def resized(self, width: int, height: int) -> Self:
        return self._with_cameras(lambda camera: camera.resized(width, height))

    def fitted(self, width: int, height: int) -> Rig:
        """This rig for images of the given size, with a note if that took an assumption."""
        if (self.left.width, self.left.height) == (width, height):
            return self
        if not self.left.width:
            return self._sized(width, height)
        turned = self._height_first()
        if turned.left.has_shape_of(width, height) and not self.left.has_shape_of(width, height):
            return turned.fitted(width, height)
        mode = self._mode_for(width, height)
        mode = replace(mode, source=self.source, notes=self.notes, metric=self.metric)
        before = mode.left.width, mode.left.height
        if before == (width, height):
            return replace(
                mode, labels=self.labels, alternatives=self.alternatives, doubt=self.doubt
            )
        text = f"The calibration was rescaled from {before[0]}x{before[1]} to {width}x{height}."
        note = Note(text, "rescaled", calibrated_size=list(before), image_size=[width, height])
        return mode.resized(width, height).noting(note)

    def _height_first(self) -> Self:
        """With width and height exchanged, if the principal point says so, as in `image.shape`."""
        width, height = self.left.height, self.left.width
        turned = self._with_cameras(lambda camera: replace(camera, width=width, height=height))
        if not _off_centre(turned.left) < _off_centre(self.left) / 2:
            return self
        text = f"The calibration gives its size height first. It was read as {width}x{height}."
        return turned.noting(Note(text, "height-first", image_size=[width, height]))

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
        _check_focal_length(sized.left)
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
            alternatives=tuple(other._with_cameras(change) for other in self.alternatives),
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


def _check_focal_length(camera: Camera) -> None:
    if camera.lens == "pinhole" and camera.fov > _WIDEST_PINHOLE:
        raise InputError(
            f"A focal length of {camera.fx:g} pixels is too short for images {camera.width} "
            "wide. If it is millimetres, multiply it by image width / sensor width."
        )


def _off_centre(camera: Camera) -> float:
    """How far the principal point lies from the image's centre, as a share of a side."""
    if not camera.width:
        return 0
    return max(abs(camera.cx / camera.width - 0.5), abs(camera.cy / camera.height - 0.5))


def _require_positive(name: str, value: float, unit: str) -> None:
    if not 0 < value < math.inf:
        raise InputError(f"The {name} is {value}. Give a positive number of {unit}.")
