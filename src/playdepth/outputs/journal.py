"""A record of finished items, so that a folder job goes on where it stopped."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from playdepth.runtime.errors import naming_a_full_disk

_FILE_NAME = ".playdepth-done.jsonl"


def stamp(path: Path) -> list[int] | None:
    """Changes when the file or folder does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]


class Journal:
    """One line for each item that was finished in an output folder.

    It is only a shortcut: a line that cannot be read costs that item's time again.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder / _FILE_NAME
        self._entries: dict[str, tuple[dict[str, list[int]], dict[str, Any]]] = {}
        self._outputs: dict[Path, list[int]] = {}
        root = folder.resolve()
        for line in self._path.read_bytes().splitlines() if self._path.is_file() else []:
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                stamps = dict(entry["outputs"])
                self._outputs |= {root / name: stamped for name, stamped in stamps.items()}
                self._entries[entry["recipe"]] = stamps, dict(entry["facts"])

    def finished(self, recipe: str) -> tuple[list[Path], dict[str, Any]] | None:
        """The outputs and facts of an item done by this recipe, if they are as it left them."""
        if recipe not in self._entries:
            return None
        stamps, facts = self._entries[recipe]
        if any(stamp(self._folder / name) != stamped for name, stamped in stamps.items()):
            return None
        return [self._folder / name for name in stamps], facts

    def wrote(self, path: Path) -> bool:
        """Whether the file is one of our outputs, or a frame in one."""
        path = path.resolve()
        return any(
            output in self._outputs and self._outputs[output] == stamp(output)
            for output in (path, path.parent)
        )

    def record(self, recipe: str, outputs: Iterable[Path], facts: dict[str, Any]) -> None:
        stamps = {path.relative_to(self._folder).as_posix(): stamp(path) for path in outputs}
        with naming_a_full_disk(self._folder), self._path.open("a", encoding="utf-8") as file:
            # The line break comes first, in case the last line was cut short.
            file.write("\n" + json.dumps({"recipe": recipe, "outputs": stamps, "facts": facts}))
