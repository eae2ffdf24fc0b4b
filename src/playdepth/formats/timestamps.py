"""The folders of EuRoC, KITTI and TUM: each camera's images, their times and its calibration."""

from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from playdepth.formats.documents import read_list
from playdepth.formats.listing import IMAGE_SUFFIXES, list_files
from playdepth.runtime.errors import InputError

type Timed = list[tuple[int, Path]]
"""Images, each after its time in nanoseconds."""


class CameraFolder(NamedTuple):
    path: Path
    calibration: Path | None
    read: Callable[[Path], Timed]

    @property
    def images(self) -> Path:
        return self.path / "data" if (self.path / "data").is_dir() else self.path


def camera_folders(folder: Path) -> list[CameraFolder]:
    """The left and right cameras of a recording, or the one that `folder` belongs to, or none."""
    for names in _CAMERAS:
        if found := [camera for name in names if (camera := _camera(folder / name))]:
            return found
    camera = _camera(folder.absolute().parent if folder.name == "data" else folder)
    return [camera] if camera else []


def is_image_folder(folder: Path) -> bool:
    """Whether one camera's images lie in the folder itself."""
    cameras = camera_folders(folder)
    return len(cameras) == 1 and cameras[0].images.resolve() == folder.resolve()


# Where KITTI has both, its colour cameras come first.
_CAMERAS = (
    ("mav0/cam0", "mav0/cam1"),
    ("cam0", "cam1"),
    ("image_02", "image_03"),
    ("image_00", "image_01"),
    ("image_2", "image_3"),
    ("image_0", "image_1"),
    ("rgb",),
)


def _camera(folder: Path) -> CameraFolder | None:
    def existing(*paths: Path) -> Path | None:
        return next((path for path in paths if path.is_file()), None)

    above = folder.resolve().parent
    if (folder / "data").is_dir():
        if (sensor := existing(folder / "sensor.yaml")) or (folder / "data.csv").is_file():
            return CameraFolder(folder, sensor, _euroc)
        if (folder / "timestamps.txt").is_file():
            places = (place / "calib_cam_to_cam.txt" for place in (above, above.parent))
            return CameraFolder(folder, existing(*places), _kitti_raw)
    elif folder.name.startswith("image_") and folder.is_dir() and (above / "times.txt").is_file():
        return CameraFolder(folder, existing(above / "calib.txt"), _kitti_odometry)
    elif folder.name == "rgb" and folder.is_dir() and (above / "rgb.txt").is_file():
        return CameraFolder(folder, None, _tum)
    return None


def _euroc(folder: Path) -> Timed:
    """Each image is named by its time, which data.csv repeats."""
    files = list_files(folder / "data", IMAGE_SUFFIXES)
    if all(file.stem.isdecimal() and len(file.stem) > 9 for file in files):
        return [(int(file.stem), file) for file in files]

    def row(line: str) -> tuple[int, Path]:
        time, name = line.split(",")[:2]
        return int(time), folder / "data" / name.strip()

    return _rows(folder / "data.csv", row, "NANOSECONDS,FILE")


def _kitti_raw(folder: Path) -> Timed:
    def time(line: str) -> int:
        """The files name no time zone."""
        whole, _, fraction = line.partition(".")
        seconds = int(datetime.fromisoformat(whole).replace(tzinfo=UTC).timestamp())
        return _nanoseconds(f"{seconds}.{fraction}")

    return _by_number(folder / "data", folder / "timestamps.txt", time, "DATE TIME")


def _kitti_odometry(folder: Path) -> Timed:
    return _by_number(folder, folder.resolve().parent / "times.txt", _nanoseconds, "SECONDS")


def _tum(folder: Path) -> Timed:
    def row(line: str) -> tuple[int, Path]:
        time, name = line.split(maxsplit=1)
        return _nanoseconds(time), folder.parent / name

    return _rows(folder.with_suffix(".txt"), row, "SECONDS FILE")


def _by_number(folder: Path, listing: Path, time: Callable[[str], int], form: str) -> Timed:
    """Image number n has line n, so a part of a recording keeps its times."""
    times = _rows(listing, time, form)
    files = [file for file in list_files(folder, IMAGE_SUFFIXES) if file.stem.isdecimal()]
    if files and int(files[-1].stem) >= len(times):
        raise InputError(f"{listing} has no line for {files[-1]}. Copy it again.")
    return [(times[int(file.stem)], file) for file in files]


def _rows[Row](path: Path, parse: Callable[[str], Row], form: str) -> list[Row]:
    rows = []
    for number, line in read_list(path):
        try:
            rows.append(parse(line))
        except ValueError, ArithmeticError:
            raise InputError(f"{path}, line {number}, is not {form}. Mend it there.") from None
    return rows


def _nanoseconds(seconds: str) -> int:
    return round(Decimal(seconds) * 10**9)
