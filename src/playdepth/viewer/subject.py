"""What the viewer has open. Nothing here knows about viser."""

from collections.abc import Sequence
from pathlib import Path

from playdepth.datasets import Dataset, open_dataset
from playdepth.formats.calibration import read_rig
from playdepth.formats.images import read_image
from playdepth.formats.listing import IMAGE_SUFFIXES, natural_key
from playdepth.geometry import Rig
from playdepth.runtime.errors import InputError
from playdepth.sources.pairing import match_sides
from playdepth.viewer.uploads import BUNDLE_NAME, Uploads, unpack

_CALIBRATION_SUFFIXES = (".txt", ".yml", ".yaml", ".xml", ".json", ".conf", ".ini", ".npz")


class Subject:
    """A photo, a pair with or without a calibration, or a dataset.

    The parts of a pair may come in any order. A view that would replace one begins a new subject,
    which inherits nothing: another camera's calibration would give wrong metres.
    """

    def __init__(self, inputs: Sequence[Path] = (), rig: Rig | None = None) -> None:
        if len(inputs) > 2 or (len(inputs) == 2 and any(path.is_dir() for path in inputs)):
            raise InputError("Give one photo, a left and a right image, or one dataset.")
        self.left: Path | None = None
        self.right: Path | None = None
        self.dataset: Dataset | None = None
        self.rig = rig
        self.serial = 0
        """Grows whenever one subject gives way to another."""
        self._half_calibration: dict[str, bytes] = {}
        if inputs and inputs[0].is_dir():
            if rig:
                raise InputError(f"{inputs[0]} is a dataset, with its own cameras. Give no others.")
            self.dataset = _open_dataset(inputs[0])
        else:
            self.left, self.right = (*map(_checked_image, inputs), None, None)[:2]
        self.uploads = Uploads()

    def close(self) -> None:
        self.uploads.close()

    def clear(self) -> None:
        self.dataset = self.left = self.right = self.rig = None
        self._half_calibration = {}
        self.serial += 1

    def open_left(self, name: str, content: bytes) -> None:
        if name == BUNDLE_NAME:
            self._open_dropped(unpack(content))
        else:
            self._set_left(_checked_image(*self.uploads.keep({name: content})))

    def open_right(self, name: str, content: bytes) -> None:
        self._refuse_on_dataset("a right view")
        path = _checked_image(*self.uploads.keep({name: content}))
        if self.right:
            self.clear()
        self.right = path

    def open_calibration(self, name: str, content: bytes) -> None:
        """A calibration may come as two files, so one that is not enough waits for the next."""
        self._refuse_on_dataset("a calibration")
        waiting, self._half_calibration = self._half_calibration, {name: content}
        try:
            self.rig = read_rig(*self.uploads.keep({name: content}))
        except InputError:
            if not waiting:
                raise
            self.rig = read_rig(*self.uploads.keep(waiting | {name: content}))
        self._half_calibration = {}

    def parts(self) -> dict[str, str]:
        """What is open, by what it is."""
        if self.dataset is not None:
            return {"Dataset": f"{self.dataset.root.name}, {len(self.dataset)} frames"}
        parts = {"Left view": self.left, "Right view": self.right}
        calibration = self.rig.source if self.rig else "none"
        if self._half_calibration and not self.rig:
            calibration = f"{min(self._half_calibration)}, which is not enough alone"
        names = {part: self.name(path) if path else "none" for part, path in parts.items()}
        return names | {"Calibration": calibration}

    def name(self, path: Path) -> str:
        """What the user calls a file."""
        uploaded = self.uploads.as_named(str(path))
        return path.name if uploaded == str(path) else uploaded

    def _set_left(self, path: Path) -> None:
        if self.left or self.dataset:
            self.clear()
        self.left = path

    def _refuse_on_dataset(self, what: str) -> None:
        if self.dataset:
            raise InputError(f"A dataset is open, and cannot take {what}. Press Clear first.")

    def _open_dropped(self, files: dict[str, bytes]) -> None:
        if not files:
            raise InputError("That folder is empty. Drop a photo, a pair or a dataset.")
        names = sorted(files, key=natural_key)
        paths = self.uploads.keep({name: files[name] for name in names})
        calibrations = [path for path in paths if path.suffix.lower() in _CALIBRATION_SUFFIXES]
        images = [path for path in paths if path not in calibrations]
        folder = paths[0].parents[names[0].count("/")]
        if any("/" in name for name in names):
            images = [path for path in images if path.suffix.lower() in IMAGE_SUFFIXES]
            tops = {name.partition("/")[0] for name in names}
            try:
                dataset = _open_dataset(min(folder.iterdir()) if len(tops) == 1 else folder)
            except InputError:
                if len(images) not in (1, 2):
                    raise
            else:
                self.clear()
                self.dataset = dataset
                return
        if len(images) > 2:
            raise InputError(f"Those are {len(images)} images. Drop one photo, or one pair.")
        if not images and len(calibrations) == 1:
            self.open_calibration(names[0], files[names[0]])
            return
        # The names may tell the sides. If they do not, the first is the left.
        views = [*map(_checked_image, next(iter(match_sides(folder, images).pairs), images))]
        rig = read_rig(*calibrations) if calibrations else None
        if views:
            self._set_left(views[0])
            self.right = views[1] if len(views) == 2 else self.right
        self._refuse_on_dataset("a calibration")
        self.rig = rig or self.rig


def _checked_image(path: Path) -> Path:
    read_image(path)  # a bad file must not displace a good one
    return path


def _open_dataset(folder: Path) -> Dataset:
    if not len(dataset := open_dataset(folder)):
        raise InputError(f"The dataset {folder} has no frames. Check the path.")
    return dataset
