"""The folder of a EuRoC, KITTI or TUM recording, with its own times and calibration."""

from collections.abc import Generator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from playdepth.core.frame import Frame
from playdepth.core.stamp import Stamp
from playdepth.formats.timestamps import CameraFolder, camera_folders
from playdepth.geometry import Rig
from playdepth.runtime.errors import InputError
from playdepth.sources.addresses import Address
from playdepth.sources.image_sequence import ImageSequence, unpaired_note
from playdepth.sources.stamps import Stamped, Views, paired, rate_of


class TimestampedFolder(ImageSequence):
    """A whole recording, or the folders of one or two of its cameras. They name its frames."""

    @classmethod
    def reads(cls, address: Address) -> bool:
        return isinstance(address, Path) and address.is_dir() and bool(camera_folders(address))

    def files(self) -> list[Path]:
        images = [view.content for views in self._moments for view in views]
        return images + self._calibration

    def _frames(self) -> Generator[Frame]:
        lefts = self._images[0]
        self.start, self.length = lefts[0].stamp, len(self._moments)
        self.rate = rate_of([image.stamp for image in lefts[:100]]) or self.rate
        framer = replace(self.reading, rig=self.reading.rig or self._own_rig()).framer()
        notes = unpaired_note(sum(map(len, self._images)) - sum(map(len, self._moments)))
        for views in self._moments:
            frame = framer(*(view.content for view in views), time=views[0].stamp)
            yield replace(frame, number=views[0].number, pose=np.eye(4), notes=frame.notes + notes)

    @cached_property
    def _cameras(self) -> list[CameraFolder]:
        cameras = [camera for path in self.paths for camera in camera_folders(path)]
        if self.reading.views == 2 and len(cameras) != 2:
            raise InputError(
                f"{' and '.join(map(str, self.paths))} is no recording of two cameras. "
                "Give one that is, or use `playdepth mono`."
            )
        return cameras

    @cached_property
    def _images(self) -> list[list[Stamped[Path]]]:
        """Each view's."""
        views = []
        for folder, _, read in self._cameras[: self.reading.views]:
            if not (images := read(folder)):
                raise InputError(f"{folder} holds no frames. Check the path.")
            name, numbered = folder.resolve().name, enumerate(images)
            views.append([Stamped(Stamp(time, name), n, file) for n, (time, file) in numbered])
        return views

    @cached_property
    def _moments(self) -> list[Views[Path]]:
        """Partners have one name, or else nearly one time."""
        lefts, rights = self._images[0], self._images[-1]
        named = {right.content.name: right for right in rights if rights is not lefts}
        pairs: list[Views[Path]] = [
            (left, named[left.content.name]) for left in lefts if left.content.name in named
        ]
        if not (moments := pairs or list(paired(*map(iter, self._images)))):
            raise InputError(
                f"No image of {self._cameras[0].path} has a partner of the same name or time in "
                f"{self._cameras[1].path}. Give two cameras of one recording."
            )
        return moments

    @cached_property
    def _calibration(self) -> list[Path]:
        files = [camera.calibration for camera in self._cameras if camera.calibration]
        return list(dict.fromkeys(files)) if len(files) == 2 else []

    def _own_rig(self) -> Rig | None:
        from playdepth.formats.calibration import read_rig

        if not self._calibration or self.reading.fov is not None:
            return None
        return read_rig(*self._calibration).for_paths(*(each.path.name for each in self._cameras))
