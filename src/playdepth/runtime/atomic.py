"""Files that appear whole or not at all."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

DRAFTS = f".{'[0-9a-f]' * 12}.part.*"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, which becomes `path` when the block succeeds."""
    # The suffix stays last, because libraries choose the format by it.
    draft = path.with_name(f".{secrets.token_hex(6)}.part{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(folder: Path, *, idle_seconds: float | None = None) -> None:
    """Delete what killed runs left. Without a lock on the folder, spare the drafts still in use."""
    for draft in folder.glob(DRAFTS):
        with suppress(FileNotFoundError):
            if idle_seconds is None or draft.stat().st_mtime < time.time() - idle_seconds:
                draft.unlink()
