"""ROS bags: MCAP, ROS 2's SQLite and ROS 1's, as a file or as the folder of one recording."""

import os
import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from playdepth.core.frame import Frame
from playdepth.formats.documents import read_yaml
from playdepth.formats.listing import IMAGE_SUFFIXES, VIDEO_SUFFIXES, list_files
from playdepth.formats.ros.storage import BrokenBagError
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.sources.addresses import Address
from playdepth.sources.feed import ahead
from playdepth.sources.interface import Source
from playdepth.sources.stamps import Stamped, paired, rate_of
from playdepth.sources.topics import image_topics, info_topic, is_rectified

if TYPE_CHECKING:
    from playdepth.formats.ros.bag import BagReader
    from playdepth.sources.messages import Shot

_ENDING = r"\.(mcap|db3|bag)(\.zstd|\.active)?"
# A recorder numbers the parts from 0. ROS 1's may put each one's date before its number.
_PART = re.compile(rf"(?P<name>.*?)(_?\d{{4}}(-\d\d){{5}})?_(?P<number>\d+){_ENDING}")
_UNPAIRED = Note("Images with no partner of the same stamp were left out.", "unpaired")


class Bag(Source):
    """Frames are numbered by the left topic's messages. Two bags are read as one."""

    suffixes = frozenset({".mcap", ".db3", ".bag"})

    @classmethod
    def reads(cls, address: Address) -> bool:
        if not isinstance(address, Path):
            return False
        if address.is_dir():
            return bool(_parts(address))
        return bool(re.search(f"{_ENDING}$", address.name, re.IGNORECASE))

    @classmethod
    def stem(cls, address: Address) -> str:
        assert isinstance(address, Path)
        return re.sub(f"(?i){_ENDING}$", "", Path(os.path.normpath(address.absolute())).name)

    def files(self) -> list[Path]:
        return [file for path in self.paths for file in (_parts(path) if path.is_dir() else [path])]

    def __iter__(self) -> Generator[Frame]:
        return ahead(self._frames())

    def _frames(self) -> Generator[Frame]:
        from playdepth.formats.ros.bag import BagReader
        from playdepth.sources.messages import MessageFramer

        name = " and ".join(map(str, self.paths))
        with ExitStack() as cleanup:
            bag = BagReader(self.files(), cleanup)
            cameras = self._cameras(bag, name)
            left, *_ = topics = list(cameras)
            self._describe(bag, left)
            framer = MessageFramer(self.reading, topics, rectified=is_rectified(left))
            expected = None
            for views in paired(*(_shots(bag, *camera) for camera in cameras.items())):
                try:
                    frame = framer(views)
                except InputError as error:
                    raise (BrokenBagError(error) if expected else error) from None
                numbers = [view.number for view in views]
                if numbers != (expected or [0] * len(views)):
                    frame = replace(frame, notes=(*frame.notes, _UNPAIRED))
                expected = [number + 1 for number in numbers]
                yield frame
        if expected is None:
            raise InputError(
                f"No image on {left} in {name} has a partner of nearly the same stamp on "
                f"{topics[-1]}. Record two cameras that expose together."
            )

    def _cameras(self, bag: BagReader, name: str) -> dict[str, str | None]:
        """Each view's image topic, with its CameraInfo's."""
        from playdepth.formats.ros.images import COMPRESSED_IMAGE, IMAGE
        from playdepth.sources.messages import CAMERA_INFO

        def of_kind(*kinds: str) -> list[str]:
            return [topic for topic, (kind, _) in bag.topics.items() if kind in kinds]

        images, infos = of_kind(IMAGE, COMPRESSED_IMAGE), of_kind(CAMERA_INFO)
        counted = any(topic.length for topic in bag.topics.values())
        if len(images) < self.reading.views and not counted:
            next(bag.messages(()), None)  # raises the cut, if that is why
        chosen = image_topics(images, self.reading.topics, self.reading.views, name)
        return {topic: info_topic(topic, images, infos) for topic in chosen}

    def _describe(self, bag: BagReader, left: str) -> None:
        stamps = []
        with suppress(BrokenBagError):
            for shot in islice(_shots(bag, left, None), 10):
                stamps.append(shot.stamp)
        self.start, self.length = next(iter(stamps), None), bag.topics[left].length
        self.rate = rate_of(stamps) or self.rate


def _shots(bag: BagReader, images: str, infos: str | None) -> Iterator[Stamped[Shot]]:
    """One camera's images, each with its latest CameraInfo, or else with its first."""
    from playdepth.sources.messages import Shot, stamp_of

    info, number = None, 0
    if infos:
        with suppress(BrokenBagError):
            info = next((each.content for each in bag.messages([infos])), None)
    for topic, time, content in bag.messages([images, infos] if infos else [images]):
        if topic == infos:
            info = content
        else:
            yield Stamped(stamp_of(content, time), number, Shot(content, info))
            number += 1


def _parts(folder: Path) -> list[Path]:
    """The files of the one recording that the folder holds, in order, or none."""
    metadata = folder / "metadata.yaml"
    with suppress(InputError, KeyError, TypeError):
        if metadata.is_file():
            listed = read_yaml(metadata)["rosbag2_bagfile_information"]["relative_file_paths"]
            return [folder / Path(file).name for file in listed]
    # A recorder that was killed has written no metadata, and ROS 1's writes none.
    files = list_files(
        folder, {*Bag.suffixes, ".zstd", ".active", *IMAGE_SUFFIXES, *VIDEO_SUFFIXES}
    )
    parts = [part for file in files if (part := _PART.fullmatch(file.name))]
    in_order = [int(part["number"]) for part in parts] == list(range(len(files)))
    return files if in_order and len({part["name"] for part in parts}) == 1 else []
