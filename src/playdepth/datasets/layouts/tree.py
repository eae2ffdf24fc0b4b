"""The files under a dataset's folder, listed once for every layout to search."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from playdepth.formats.listing import natural_key


class Tree:
    """Paths are absolute strings with forward slashes. Letter case never matters."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[str, dict[str, str]] = {}
        self.files = list(self._walk()) if root.is_dir() else [root.as_posix()]
        self.notes: list[str] = []
        """What a layout left out, for the user to see."""

    def matches(self, ending: str) -> list[tuple[str, re.Match[str]]]:
        """The files whose paths end in the pattern, in order: the folder above, and the match."""
        pattern = re.compile(f"/{ending}$", re.IGNORECASE)
        found = sorted(filter(pattern.search, self.files), key=natural_key)
        return [(path[: m.start()], m) for path in found if (m := pattern.search(path))]

    def find(self, *candidates: str) -> Path | None:
        """The first of these files that exists. Truth often lies outside the root."""
        for candidate in candidates:
            folder, _, name = candidate.rpartition("/")
            if folder not in self._listings:
                self._remember(folder, [path.name for path in Path(folder or "/").glob("*")])
            if actual := self._listings[folder].get(name.lower()):
                return Path(f"{folder}/{actual}")
        return None

    def _remember(self, folder: str, names: list[str]) -> None:
        self._listings[folder] = {name.lower(): name for name in names}

    def _walk(self) -> Iterator[str]:
        seen = set()
        for parent, folders, names in os.walk(self.root, followlinks=True):
            # Datasets are often put together from links, and those can form a loop.
            if (real := os.path.realpath(parent)) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
            folder = Path(parent).as_posix()
            self._remember(folder, names)
            yield from (f"{folder}/{name}" for name in names if not name.startswith("."))
