"""The errors that playdepth raises on purpose."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager


class PlaydepthError(Exception):
    """A failure that the user can mend. The message says what happened and the fix."""


class InputError(PlaydepthError, ValueError):
    """Wrong input. The message names the file or value, what was expected, and the fix."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into the line that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise PlaydepthError(
            f"This needs {error.name}, which comes with the '{extra}' extra. "
            f'In the playdepth checkout, run: pip install ".[{extra}]"'
        ) from error


@contextmanager
def naming_a_full_disk(folder: os.PathLike[str]) -> Iterator[None]:
    """For jobs that can resume: turn a disk that takes no more into advice."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS):
            raise
        raise PlaydepthError(
            f"The disk is full or read-only at {folder} ({error.strerror}). What was finished is "
            "intact: mend that, then run the same command to resume."
        ) from error
