"""Text files that people edit: calibrations, recipes and lists."""

import re
from pathlib import Path
from typing import Any

from playdepth.runtime.errors import InputError

MAX_BYTES = 1_000_000
MAX_LIST_BYTES = 256_000_000
"""For files with a line a frame."""


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """The file's text, with plain newlines."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)  # a pipe has no size to check first
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Check the path, or save it so.") from error
    if len(text) > limit:
        raise InputError(
            f"{path} is over the limit of {limit / 1e6:g} MB for such a file. Check the path."
        )
    return text


def read_list(path: Path) -> list[tuple[int, str]]:
    """The numbered lines of a long list, without blank ones and comments."""
    lines = enumerate(map(str.strip, read_text(path, MAX_LIST_BYTES).split("\n")), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML 1.2 file, as plain values."""
    return parse_yaml(read_text(path), str(path))


def parse_yaml(text: str, source: str) -> dict[str, Any]:
    from ruamel.yaml import YAML

    text = re.sub(r"(?m)^%YAML\b.*", "", text)  # OpenCV's version line is not YAML
    try:
        document = YAML(typ="safe", pure=True).load(text)
    except Exception as error:  # bad dates, escapes and nesting leave it as built-in errors
        mark = getattr(error, "problem_mark", None)
        place = f"{source}, line {mark.line + 1}," if mark else source
        problem = str(getattr(error, "problem", None) or error).partition("\n")[0][:120]
        raise InputError(f"{place} is not valid YAML: {problem}. Mend it there.") from error
    if not isinstance(document, dict):
        raise InputError(f"{source} should hold lines of the form 'key: value'. Check the path.")
    return document
