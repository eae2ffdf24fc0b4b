"""The syntaxes that several formats share: YAML, JSON, OpenCV's FileStorage and NumPy's npz."""

import json
import re
import zipfile
from collections import Counter
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from playdepth.formats.calibration.fields import REPEATED, Fields
from playdepth.formats.documents import parse_yaml
from playdepth.runtime.errors import InputError

_DEEPEST = 200  # OpenCV's parsers recurse, and would overflow the stack
_LARGEST_ARRAY = 4096  # bytes; scripts also save their remapping tables
_LONGEST_LIST = 100
_MOST_ARRAYS = 1000


def parse_document(source: str, text: str) -> list[Fields]:
    """JSON, YAML, or the XML and the dialect of YAML that OpenCV writes."""
    if text.lstrip().startswith("{"):
        # What JSON refuses, such as comments and trailing commas, the readers below may take.
        with suppress(ValueError, RecursionError):
            return [Fields(source, json.loads(text, object_pairs_hook=_entries))]
    is_xml = text.lstrip().startswith("<")
    if is_xml or re.search(r"(?m)^%YAML|!!opencv-", text):
        try:
            return [Fields(source, _read_file_storage(text.lstrip() if is_xml else text))]
        except ValueError as error:
            if is_xml:
                raise InputError(f"{source} is not valid XML: {error}. Mend it there.") from error
        # People add OpenCV's first line to plain YAML, and indent as OpenCV would not.
        text = re.sub(r"!!opencv-(nd-)?matrix", "", text)
        text = re.sub(r"(?m)^( *[\w.]+:)(?=[-\[\d])", r"\1 ", text)
    return [Fields(source, parse_yaml(text, source))]


def parse_npz(path: Path) -> Fields:
    """The small arrays of an archive. Pickled ones could run code, so they are never opened."""
    entries = {}
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist()[:_MOST_ARRAYS]:
                if member.file_size > _LARGEST_ARRAY:
                    continue
                with archive.open(member) as file, suppress(ValueError):
                    array = np.lib.format.read_array(file, allow_pickle=False)
                    name = member.filename.removesuffix(".npy")
                    entries[name] = array.item() if array.size == 1 else array
    except Exception as error:  # a damaged archive fails in whichever decompressor it names
        raise InputError(f"Cannot read {path} as an npz: {error}. Check the path.") from error
    if not entries:
        raise InputError(f"{path} holds only pickles or tables. Save each matrix under its name.")
    return Fields(str(path), entries)


def _entries(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    counts = Counter(key for key, _ in pairs)
    return {key: REPEATED if counts[key] > 1 else value for key, value in pairs}


def _read_file_storage(text: str) -> dict[str, Any]:
    import cv2

    def plain(node: Any) -> Any:
        if node.isMap():
            return _entries([(key, plain(node.getNode(key))) for key in node.keys()])  # noqa: SIM118
        if node.isSeq():
            # Finding an item takes as long as its index, and no calibration needs a long list.
            return [plain(node.at(index)) for index in range(min(node.size(), _LONGEST_LIST))]
        return node.string() if node.isString() else None if node.isNone() else node.real()

    if _is_too_deep(text):
        raise ValueError("it is nested too deeply")
    if not text.startswith(("<", "%YAML")):
        text = "%YAML:1.0\n" + re.sub(r"(?m)^%YAML.*", "", text)
    try:
        storage = cv2.FileStorage(text + "\n", cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        entries = plain(storage.root())
    except (cv2.error, SystemError) as error:
        raise ValueError(
            " ".join(str(error.__cause__ or error).split("error:")[-1].split())
        ) from error
    if not isinstance(entries, dict):
        raise ValueError("it holds no entries")
    return entries


def _is_too_deep(text: str) -> bool:
    """Brackets and tags nest, and so do the keys and dashes that begin a line."""
    marks = re.findall(r"</|<\w|[\[\]{}]", text)
    steps = [-1 if mark in ("</", "]", "}") else 1 for mark in marks]
    lines = (line.partition("#")[0] for line in text.split("\n"))
    in_a_line = max(len(re.findall(r":|-(?![\d.])", line)) for line in lines)
    return max(*accumulate(steps, initial=0), in_a_line) > _DEEPEST
