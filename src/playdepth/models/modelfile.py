"""A model file: one ONNX graph, with its card and a checksum as metadata. It needs no torch."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from isal.isal_zlib import crc32

from playdepth.models.card import Card
from playdepth.models.network_input import RGB
from playdepth.models.session import Graph, damaged, read_onnx
from playdepth.runtime.atomic import replacing

if TYPE_CHECKING:
    from onnx import ModelProto

_WEIGHTS = Path(__file__).resolve().parents[1] / "weights"

# The last metadata entry is the CRC-32 of all bytes before it, as eight hex digits. This is how
# protobuf spells the entry up to those digits, so a file is checked without being parsed.
_CHECKSUM_ENTRY = b"\x72\x1b\x0a\x0fplaydepth.crc32\x12\x08"
_CHECKSUM_LENGTH = len(_CHECKSUM_ENTRY) + 8
_LARGEST_WEIGHT = 1e12  # no training ends near it, and a third of random floats are above it


class ModelFile(Graph):
    """A graph that `playdepth train` made, with its card."""

    def __init__(self, path: str | os.PathLike[str], *, threads: int | None = None) -> None:
        super().__init__(Path(path), _read_intact(Path(path)), threads=threads)
        self.card = Card.from_metadata(self.session.get_modelmeta().custom_metadata_map, self.path)

    @classmethod
    def of(
        cls,
        model: str,
        weights: str | os.PathLike[str] | None,
        *,
        inputs: Collection[str] = (RGB,),
        threads: int | None = None,
    ) -> Self:
        """The file `weights`, by default the shipped one, for a `model` that can make `inputs`."""
        path = shipped(model) if weights is None else Path(weights)
        file = cls(path, threads=threads)
        file.card.check(model, inputs, path)
        return file


def shipped(model: str) -> Path:
    """The file of a model that comes with playdepth."""
    return _WEIGHTS / f"{model}.onnx"


def read_graph(path: Path) -> tuple[ModelProto, Card]:
    """A model file's graph and card, with no session. Other files that it names stay unread."""
    return _parse(_read_intact(path), path)


def read_card(path: str | os.PathLike[str]) -> Card:
    return read_graph(Path(path))[1]


def write_graph(path: Path, graph: ModelProto, card: Card) -> None:
    """Write a model file. The card and the checksum replace the graph's metadata."""
    from onnx.helper import set_model_props

    set_model_props(graph, card.metadata())
    content = graph.SerializeToString()
    with replacing(path) as draft:
        draft.write_bytes(content + _checksum(content))


def _checksum(content: bytes | memoryview) -> bytes:
    return _CHECKSUM_ENTRY + b"%08x" % crc32(content)


def _read_intact(path: Path) -> bytes:
    content = read_onnx(path)
    ending = content[-_CHECKSUM_LENGTH:]
    if not ending.startswith(_CHECKSUM_ENTRY):
        _check_without_checksum(*_parse(content, path), path)
    elif ending != _checksum(memoryview(content)[:-_CHECKSUM_LENGTH]):
        raise damaged(path, "its checksum does not match")
    return content


def _check_without_checksum(graph: ModelProto, card: Card, path: Path) -> None:
    """Format 1 has no checksum, so only weights that cannot be right show its damage."""
    from onnx.numpy_helper import to_array

    if card.format > 1:
        raise damaged(path, "its checksum is missing")
    for tensor in graph.graph.initializer:
        is_weight = tensor.dims and tensor.data_type in (tensor.FLOAT, tensor.FLOAT16)
        if is_weight and tensor.data_location != tensor.EXTERNAL:
            try:
                sound = _are_possible(to_array(tensor))
            except ValueError:  # its shape and its bytes disagree
                sound = False
            if not sound:
                raise damaged(path, f"{tensor.name!r} has impossible weights")


def _are_possible(weights: np.ndarray) -> bool:
    if weights.dtype == np.float16:  # none is too large, and their arithmetic is slow
        return bool(np.isfinite(weights).all())
    return bool((np.abs(weights) < _LARGEST_WEIGHT).all())


def _parse(content: bytes, path: Path) -> tuple[ModelProto, Card]:
    import onnx
    from google.protobuf.message import DecodeError

    try:
        graph = onnx.load_model_from_string(content)
    except DecodeError as error:
        raise damaged(path) from error
    return graph, Card.from_metadata({each.key: each.value for each in graph.metadata_props}, path)
