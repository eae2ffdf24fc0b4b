"""The files that the page sends, kept in a temporary folder while the viewer runs."""

import json
import re
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from filelock import FileLock

from playdepth.runtime.errors import InputError

MAX_UPLOAD_BYTES = 200_000_000
BUNDLE_NAME = "dropped files"
"""As drop.js names it."""

_PREFIX = "playdepth-view-"
_IN_USE = "in-use.lock"


class Uploads:
    def __init__(self) -> None:
        _remove_abandoned()
        self._root = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self._lock = FileLock(self._root / _IN_USE, thread_local=False)
        self._lock.acquire()
        self._numbers = count()
        self._renamed: dict[str, str] = {}

    def close(self) -> None:
        self._lock.release()
        shutil.rmtree(self._root, ignore_errors=True)

    def keep(self, files: Mapping[str, bytes]) -> list[Path]:
        """Store files side by side under their own names, which pairing and some formats need."""
        folder, paths = self._root / str(next(self._numbers)), []
        for name, content in files.items():
            # No name may lead out of the folder, on any system.
            parts = [re.sub(r'[<>:"\\|?*\0-\x1f]|^[. ]*$', "_", part) for part in name.split("/")]
            path = folder.joinpath(*parts)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            paths.append(path)
            if "/".join(parts) != name:
                self._renamed[str(path)] = name
        return paths

    def as_named(self, text: str) -> str:
        """Text that calls uploads by the user's names for them, not by where we keep them."""
        for path, name in self._renamed.items():
            text = text.replace(path, name)
        return re.sub(rf"{re.escape(str(self._root))}[/\\]\d+[/\\]", "", text)


def unpack(bundle: bytes) -> dict[str, bytes]:
    """The files of a drop, by their paths."""
    index, _, data = bundle.partition(b"\n")
    if index == b'"too large"':
        raise too_large("What you dropped")
    files, start = {}, 0
    try:
        for name, size in json.loads(index):
            files[str(name)], start = data[start : start + size], start + size
    except (ValueError, TypeError) as error:
        raise InputError("The dropped files did not arrive whole. Drop them again.") from error
    return files


def too_large(name: str) -> InputError:
    return InputError(
        f"{name} is over {MAX_UPLOAD_BYTES / 1e6:.0f} MB, the limit for an upload. Start the "
        "viewer on it instead, in a terminal: playdepth view PATH"
    )


def _remove_abandoned() -> None:
    """A viewer that was killed could not remove its folder, but its lock is free."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_IN_USE}"):
        with suppress(OSError):  # it is in use, or another user's
            with FileLock(lock, timeout=0):
                pass
            shutil.rmtree(lock.parent)
