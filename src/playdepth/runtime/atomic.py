"""Files that appear whole or not at all."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path

DRAFTS = f".{'[0-9a-f]' * 12}.part.*"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, which becomes `path` when the block succeeds.

    A path that is a draft already, or lies in one, is written as it is.
    """
    if any(fnmatchcase(part, DRAFTS) for part in path.parts):
        yield path
        return
    # The suffix stays last, because libraries choose the format by it.
    draft = path.with_name(_draft_name(path.suffix))
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder in `folder`. What the block does not move out of it is deleted."""
    draft = folder / _draft_name(".d")
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def remove_drafts(folder: Path, *, idle_seconds: float | None = None) -> None:
    """Delete what killed runs left. Without a lock on the folder, spare the drafts still in use."""
    for draft in folder.glob(DRAFTS):
        with suppress(FileNotFoundError):
            if idle_seconds is None or draft.stat().st_mtime < time.time() - idle_seconds:
                (shutil.rmtree if draft.is_dir() else os.unlink)(draft)


def _draft_name(suffix: str) -> str:
    return f".{secrets.token_hex(6)}.part{suffix}"
