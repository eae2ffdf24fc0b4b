"""Writing our dataset format."""

import json
import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from playdepth.core.sample import Sample
from playdepth.datasets import store
from playdepth.datasets.frame_file import Colour, plain, write_frame
from playdepth.runtime.atomic import DRAFTS, remove_drafts, replacing
from playdepth.runtime.errors import InputError, PlaydepthError, naming_a_full_disk

LOCK = ".lock"
_LITTER = {LOCK, ".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"}


@dataclass(frozen=True)
class FrameWriter:
    """Writes frames by number. Any number of threads, processes or machines may hold a copy."""

    folder: Path
    colour: Colour

    def write(self, number: int, sample: Sample) -> None:
        """Store a frame whole, or not at all."""
        sample = replace(sample, scene=sample.scene or f"{number:07d}")
        path = store.frame_path(self.folder, number, sample.scene)
        if not (self.folder / store.MANIFEST).exists():
            raise PlaydepthError(
                f"The dataset {self.folder} is not there. On a cluster, write to a folder that "
                "every machine has mounted at the same path."
            )
        with naming_a_full_disk(self.folder):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as draft:
                write_frame(draft, sample, self.colour)


class DatasetWriter:
    """Starts a dataset in `folder`, or resumes the one there, and holds it until closed.

    `settings` are the JSON values that decide what the frames are: resuming with others is
    refused. `splits` gives the first so many frame numbers to each split in turn.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        settings: Mapping[str, Any] | None = None,
        *,
        colour: Colour = "lossless",
        splits: Mapping[str, int] | None = None,
    ) -> None:
        self.folder = Path(folder).absolute()
        self.frames = FrameWriter(self.folder, colour)
        """What to hand to worker processes."""
        self.done: set[int] = set()
        """The numbers of the frames found at the start, and of those written through here."""
        manifest = {"version": store.VERSION, "settings": settings or {}, "splits": splits or {}}
        text = json.dumps(manifest, indent=2, default=plain)
        refuse_foreign_folder(self.folder, store.MANIFEST, "dataset")
        self._lock = FileLock(self.folder / LOCK, timeout=0, thread_local=False)
        try:
            with naming_a_full_disk(self.folder):
                self.folder.mkdir(parents=True, exist_ok=True)
                self._lock.acquire()
                self._start_or_resume(text)
        except Timeout:
            raise InputError(
                f"Another run is writing to {self.folder}. Wait for it, or choose another folder."
            ) from None
        except BaseException:
            self.close()
            raise
        self._next = max(self.done, default=-1) + 1
        self._numbering = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._lock.release()

    def write(self, number: int, sample: Sample) -> None:
        """Store the frame with this number, unless it is there already."""
        with self._numbering:
            self._next = max(self._next, number + 1)
        if number not in self.done:
            self.frames.write(number, sample)
            self.done.add(number)

    def append(self, sample: Sample) -> int:
        """Store a frame after all the others, and return its number. Threads may share this."""
        with self._numbering:
            number, self._next = self._next, self._next + 1
        self.write(number, sample)
        return number

    def _start_or_resume(self, manifest: str) -> None:
        path = self.folder / store.MANIFEST
        self.done.update(frame.number for frame in store.stored_frames(self.folder))
        before = store.read_manifest(self.folder) if path.exists() else None
        if before and self.done:  # a run that stored nothing binds no later one
            self._refuse_other_settings(before, json.loads(manifest))
        else:
            with replacing(path) as draft:
                draft.write_text(manifest + "\n", encoding="utf-8")
        for folder in self.folder, *self.folder.glob("frames/*/"):
            remove_drafts(folder)

    def _refuse_other_settings(self, before: dict[str, Any], manifest: dict[str, Any]) -> None:
        old, new = (each["settings"] | {"splits": each["splits"]} for each in (before, manifest))
        if changed := [key for key in old | new if old.get(key) != new.get(key)]:
            changes = "; ".join(f"{key} {old.get(key)}, not {new.get(key)}" for key in changed[:3])
            raise InputError(
                f"{self.folder} was made with other settings ({changes}). "
                "Use the same settings to resume it, or choose another folder."
            )


def refuse_foreign_folder(folder: Path, marker: str, kind: str) -> None:
    """A folder must be new, or empty, or hold the `marker` file that such a `kind` starts with."""
    if not folder.exists() or (folder / marker).exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. Choose a new or empty folder.")
    for path in folder.iterdir():
        if path.name not in _LITTER and not path.match(DRAFTS):
            raise InputError(
                f"{folder} holds {path.name} and is not a playdepth {kind}. "
                "Choose a new or empty folder."
            )
