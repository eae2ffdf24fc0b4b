"""Two cameras, and the conversions between disparity and depth."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from playdepth.arrays import Map, Matrix
from playdepth.errors import InputError
from playdepth.geometry.camera import Camera
from playdepth.notes import Note

# How far the principal point of a calibration with no image size may lie from the image's centre,
# as a share of each side. Real lenses stay within a few percent; half or twice the size gives 25%.
_CENTRE_TOLERANCE = 0.12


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
    modes: tuple["Rig", ...] = field(default=(), repr=False)
    """The same camera at the other image sizes that its file describes."""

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
        """A rectified, centred rig for images of any size: `focal` in pixels, `baseline` in metres."""
        for name, value, unit in (
            ("focal length", focal, "pixels"),
            ("baseline", baseline, "metres"),
        ):
            if not 0 < value < math.inf:
                raise InputError(f"The {name} is {value}. Give a positive number of {unit}.")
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

    def noting(self, note: Note) -> Self:
        return replace(self, notes=(*self.notes, note))

    def swapped(self) -> Self:
        """The same two cameras with their roles exchanged."""
        return replace(
            self,
            left=self.right,
            right=self.left,
            right_from_left=np.linalg.inv(self.right_from_left),
            modes=tuple(mode.swapped() for mode in self.modes),
        )

    def resized(self, width: int, height: int) -> Self:
        left, right = self.left.resized(width, height), self.right.resized(width, height)
        return replace(self, left=left, right=right, modes=())

    def fitted(self, width: int, height: int) -> "Rig":
        """This rig for images of the given size, with a note if it had to be rescaled."""
        if (self.left.width, self.left.height) == (width, height):
            return self
        if not self.left.width:
            return self._sized(width, height)
        modes = (self, *self.modes)
        alike = [mode for mode in modes if mode.left.has_shape_of(width, height)]
        if not alike:
            sizes = " or ".join(f"{mode.left.width}x{mode.left.height}" for mode in modes)
            raise InputError(
                f"{self.source} is for {sizes} images, and these are {width}x{height}, another "
                "shape. Use the images uncropped, or a calibration made at their size."
            )
        mode = min(alike, key=lambda mode: abs(mode.left.width - width))
        mode = replace(mode, source=self.source, notes=self.notes, modes=())
        before = mode.left.width, mode.left.height
        if before == (width, height):
            return mode
        text = f"The calibration was rescaled from {before[0]}x{before[1]} to {width}x{height}."
        note = Note(text, "rescaled", calibrated_size=list(before), image_size=[width, height])
        return mode.resized(width, height).noting(note)

    def _sized(self, width: int, height: int) -> Self:
        """Give a size to a calibration that states none, if its principal points allow it."""
        left, right = (
            replace(camera, width=width, height=height) for camera in (self.left, self.right)
        )
        if math.isnan(left.cx):
            centred = replace(left, cx=(width - 1) / 2, cy=(height - 1) / 2)
            return replace(self, left=centred, right=centred)
        cx, cy = (left.cx + right.cx) / 2, (left.cy + right.cy) / 2
        if max(abs(cx / width - 0.5), abs(cy / height - 0.5)) > _CENTRE_TOLERANCE:
            raise InputError(
                f"{self.source} gives no image size, and its centre suggests about "
                f"{2 * cx:.0f}x{2 * cy:.0f}, not {width}x{height}. Add image_width and "
                "image_height to it, with the size that it was made at."
            )
        text = f"The calibration gives no image size; it was assumed to be for {width}x{height}."
        note = Note(text, "size-assumed", image_size=[width, height])
        return replace(self, left=left, right=right).noting(note)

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
