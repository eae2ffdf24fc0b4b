"""Checked access to the entries of a calibration file, whatever its syntax."""

import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from playdepth.geometry import Camera
from playdepth.geometry.arrays import Matrix
from playdepth.geometry.lenses import LENSES
from playdepth.runtime.errors import InputError

# What other tools call our lens models.
_LENS_NAMES = {name: name for name in LENSES} | {
    "": "pinhole",
    "none": "pinhole",
    "plumb_bob": "pinhole",
    "rational_polynomial": "pinhole",
    "radtan": "pinhole",
    "radial-tangential": "pinhole",
    "radial_tangential": "pinhole",
    "equidistant": "fisheye",
    "equi": "fisheye",
    "kannala_brandt": "fisheye",
}
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
REPEATED = object()
"""Stands for the value of a key that a file gives twice."""
_LARGEST = 1e12
_PUNCTUATION = str.maketrans("[];", "   ")


@dataclass(frozen=True)
class Fields:
    """Entries by key. Where several keys are given, they are spellings of one entry."""

    source: str
    entries: Mapping[str, Any]

    @classmethod
    def from_pairs(cls, source: str, pairs: Iterable[tuple[str, Any]]) -> Self:
        entries: dict[str, Any] = {}
        for key, value in pairs:
            if entries.setdefault(key, value) != value:
                raise InputError(f"{source} gives {key} two different values. Keep one.")
        return cls(source, entries)

    @classmethod
    def from_lines(cls, source: str, text: str, separator: str) -> Self:
        """Lines of a key, the separator and a value. Other lines and `#` comments are skipped."""
        parts = (line.partition("#")[0].partition(separator) for line in text.splitlines())
        return cls.from_pairs(source, ((k.strip(), v.strip()) for k, found, v in parts if found))

    @property
    def is_ours(self) -> bool:
        """playdepth wrote the file, so nothing in it is a slip of the hand."""
        return self.has("playdepth_rig_version")

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.source}: {problem}. Mend the file, or export it again.")

    def has(self, *keys: str) -> bool:
        return any(key in self.entries for key in keys)

    def key(self, *keys: str) -> str:
        for key in keys:
            if self.entries.get(key) is REPEATED:
                raise InputError(f"{self.source} gives {key} twice. Keep one.")
            if key in self.entries:
                return key
        raise self.error(f"{keys[0]} is missing")

    def section(self, key: str) -> Fields:
        entries = self.entries[self.key(key)]
        if not isinstance(entries, Mapping):
            raise self.error(f"{key} should hold keys and values")
        return Fields(f"{self.source} ({key})", entries)

    def items(self, key: str) -> list[Fields]:
        """A list's members, each as the entry `key` of fields of its own."""
        members = self.entries[self.key(key)]
        if not isinstance(members, list):
            raise self.error(f"{key} should hold a list")
        return [Fields(self.source, {key: member}) for member in members]

    def text(self, key: str, default: str | None = None) -> str:
        value = self.entries[self.key(key)] if default is None or self.has(key) else default
        if not isinstance(value, str):
            raise self.error(f"{key} should be a word, not {reprlib.repr(value)}")
        return value.partition(" #")[0].strip('" \n')  # OpenCV's reader leaves comments in

    def word(self, key: str, default: str | None = None) -> str:
        return self.text(key, default).lower()

    def numbers(self, *keys: str, count: int | tuple[int, ...] | None) -> Matrix:
        """A flat array from a number, text, a list, a list of rows, or a mapping with `data`."""
        key = self.key(*keys)
        value = self.entries[key]
        if isinstance(value, Mapping):
            value = value.get("data")
        if isinstance(value, np.ndarray | tuple):
            value = np.ravel(value).tolist()
        if isinstance(value, str):
            value = value.translate(_PUNCTUATION).replace(", ", " ").split()
        rows = value if isinstance(value, list) else [value]
        rows = [row if isinstance(row, list) else [row] for row in rows]
        counts = (count,) if isinstance(count, int) else count
        if counts and (found := sum(map(len, rows))) not in counts:
            raise self.error(f"{key} has {found} numbers, not {' or '.join(map(str, counts))}")
        return np.array([self._number(key, item) for row in rows for item in row])

    def _number(self, key: str, item: Any) -> float:
        try:
            if not isinstance(item, bool) and abs(number := float(item)) < _LARGEST:
                return number
        except TypeError, ValueError, OverflowError:
            pass
        raise self.error(f"{key} holds {reprlib.repr(item)} where a number such as 1.5 belongs")

    def number(self, *keys: str, default: float | None = None) -> float:
        if default is not None and not self.has(*keys):
            return default
        return float(self.numbers(*keys, count=1)[0])

    def each(self, keys: str, default: float | None = None) -> tuple[float, ...]:
        """A number for each of several keys, such as "fx fy cx cy"."""
        return tuple(self.number(key, default=default) for key in keys.split())

    def matrix(self, *keys: str, shape: tuple[int, int]) -> Matrix:
        return self.numbers(*keys, count=shape[0] * shape[1]).reshape(shape)

    def size(self, *keys: str) -> tuple[int, int]:
        """Width and height, from one entry that holds both or from two entries."""
        width, height = (n for key in keys for n in self.numbers(key, count=2 // len(keys)))
        if min(width, height) < 1 or width % 1 or height % 1:
            raise self.error(f"the image size {width:g}x{height:g} is not in whole pixels")
        return int(width), int(height)

    def rotation(self, *keys: str) -> Matrix:
        return self._checked_rotation(self.key(*keys), self.matrix(*keys, shape=(3, 3)))

    def transform(self, key: str) -> Matrix:
        """A 4x4 rigid transform, whose last row a file may leave out."""
        numbers = self.numbers(key, count=(16, 12))
        transform = np.append(numbers, (0, 0, 0, 1))[:16].reshape(4, 4)
        if not np.allclose(transform[3], (0, 0, 0, 1)):
            raise self.error(f"the last row of {key} is not 0 0 0 1")
        transform[:3, :3] = self._checked_rotation(key, transform[:3, :3])
        return transform

    def _checked_rotation(self, key: str, matrix: Matrix) -> Matrix:
        """The nearest rotation, since files round their numbers."""
        u, stretches, vt = np.linalg.svd(matrix)
        if np.abs(stretches - 1).max() > 0.01 or np.linalg.det(matrix) < 0:
            raise self.error(f"{key} is not a rotation")
        return u @ vt

    def lens(self, key: str = "distortion_model", default: str = "pinhole") -> str:
        return self.choice(key, _LENS_NAMES, default)

    def choice[T](self, key: str, table: Mapping[str, T], default: str | None = None) -> T:
        """What the table has for the entry's word."""
        if (name := self.word(key, default)) not in table:
            raise InputError(
                f"{self.source}: the {key} {name[:40]!r} is not supported. "
                f"Those that are: {', '.join(filter(None, table))}."
            )
        return table[name]

    def distortion(self, *keys: str, lens: str = "pinhole") -> tuple[float, ...]:
        """A lens's parameters, without the zeros that some tools pad them with."""
        counts = LENSES[lens].COUNTS
        values = self.numbers(*keys, count=None).tolist()
        if any(values[counts[-1] :]) or min(len(values), counts[-1]) not in counts:
            takes = f"a {lens} lens takes {' or '.join(map(str, counts))}"
            raise self.error(f"{self.key(*keys)} has {len(values)} numbers, and {takes}")
        return tuple(values[: counts[-1]])

    def camera(
        self,
        intrinsics: Matrix | tuple[float, ...],
        size: tuple[int, int],
        distortion: tuple[float, ...] = (),
        lens: str = "pinhole",
    ) -> Camera:
        """A camera from a 3x3 or 3x4 matrix, or from (fx, fy, cx, cy)."""
        if (intrinsics := np.asarray(intrinsics)).ndim == 1:
            fx, fy, cx, cy = intrinsics.tolist()
            camera = Camera(fx, fy, cx, cy, *size, distortion, lens)
        elif intrinsics.any() and not np.allclose(intrinsics[2, :3], (0, 0, 1)):
            raise self.error(
                "a camera matrix does not end in the row 0 0 1, so it may be transposed"
            )
        else:
            camera = Camera.from_matrix(intrinsics, *size, distortion, lens)
        if (focal := min(camera.fx, camera.fy)) < 1:
            raise InputError(
                f"{self.source}: a focal length is {focal:g} pixels, so the camera was "
                "never calibrated. Run playdepth calibrate."
            )
        if not 0 < camera.focal < _LARGEST:
            raise self.error(f"no {lens} lens has the parameters {distortion}")
        if camera.width and not self.is_ours:
            self._check_size(camera)
        return camera

    def _check_size(self, camera: Camera) -> None:
        """A crop moves the principal point any way. Another resolution scales both coordinates."""
        across, down = 2 * camera.cx / camera.width, 2 * camera.cy / camera.height
        if abs(across - down) < 0.1 * across and not 0.7 < across < 1.4:
            raise InputError(
                f"{self.source} gives a size of {camera.width}x{camera.height}, but its centre "
                f"suggests about {2 * camera.cx:.0f}x{2 * camera.cy:.0f}. State the size that it "
                "was calibrated at: images of another size are allowed for."
            )


def one(files: list[Fields]) -> Fields:
    """For the formats that keep a whole rig in one file."""
    if len(files) > 1:
        raise InputError(f"{files[0].source} describes both cameras. Give that file alone.")
    return files[0]


def two(files: list[Fields]) -> list[Fields]:
    """For the formats that keep one camera in each file."""
    if len(files) != 2:
        raise InputError(
            f"{files[0].source} describes one camera, and a rig has two. "
            "Give the left camera's file and then the right one's."
        )
    return files
