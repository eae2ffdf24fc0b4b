"""Running a model file without torch: one ONNX graph, with its card as metadata."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from playdepth.models.card import Card
from playdepth.runtime.errors import InputError
from playdepth.runtime.threads import core_count

if TYPE_CHECKING:
    from onnx import ModelProto
    from onnxruntime import InferenceSession

_WEIGHTS = Path(__file__).resolve().parents[1] / "weights"
_MAX_BYTES = 2**31  # ONNX's own limit


class Graph:
    """A loaded ONNX file. Threads may share it, and it works after a fork."""

    def __init__(self, path: str | os.PathLike[str], *, threads: int | None = None) -> None:
        self.path, self._threads = Path(path), threads
        self._bytes = _read_bytes(self.path)
        # A fork leaves a session's threads behind, so each process has its own session.
        try:
            self._sessions = {os.getpid(): open_session(self._bytes, threads)}
        except Exception as error:  # ONNX Runtime's errors have no base class of their own
            raise _unreadable(self.path) from error

    @property
    def session(self) -> InferenceSession:
        if os.getpid() not in self._sessions:
            self._sessions[os.getpid()] = open_session(self._bytes, self._threads)
        return self._sessions[os.getpid()]

    def run(self, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        """The graph's outputs by name."""
        session = self.session
        names = [output.name for output in session.get_outputs()]
        return dict(zip(names, session.run(names, inputs), strict=True))

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_sessions": {}}


class ModelFile(Graph):
    """A graph that `playdepth train` made, with its card."""

    def __init__(self, path: str | os.PathLike[str], *, threads: int | None = None) -> None:
        super().__init__(path, threads=threads)
        self.card = Card.from_metadata(self.session.get_modelmeta().custom_metadata_map, self.path)

    @classmethod
    def of(
        cls, model: str, weights: str | os.PathLike[str] | None, *, threads: int | None = None
    ) -> Self:
        """The file `weights`, which must hold a `model`; by default the shipped one."""
        file = cls(shipped(model) if weights is None else weights, threads=threads)
        if file.card.model != model:
            raise InputError(f"{file.path} holds a {file.card.model} model, not {model}.")
        return file


def open_session(
    graph: Path | bytes, threads: int | None = None, *, folded_copy: Path | None = None
) -> InferenceSession:
    """An ONNX Runtime session on the CPU. Open every session here: it turns telemetry off.

    `folded_copy` is where to also write the graph, with its constant parts worked out.
    """
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read once, when the library starts
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or core_count()
    options.log_severity_level = 3
    # Idle threads that spin would starve the work before and after the network.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if folded_copy is not None:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded_copy)
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def shipped(model: str) -> Path:
    """The file of a model that comes with playdepth."""
    return _WEIGHTS / f"{model}.onnx"


def read_graph(path: Path) -> tuple[ModelProto, Card]:
    """A model file's graph and card, with no session. Other files that it names stay unread."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        graph = onnx.load_model_from_string(_read_bytes(path))
    except DecodeError as error:
        raise _unreadable(path) from error
    return graph, Card.from_metadata({each.key: each.value for each in graph.metadata_props}, path)


def read_card(path: str | os.PathLike[str]) -> Card:
    return read_graph(Path(path))[1]


def _read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"There is no model file {path}.")
    if path.stat().st_size >= _MAX_BYTES:
        raise InputError(f"{path} is over 2 GB, which is more than an ONNX file can hold.")
    return path.read_bytes()


def _unreadable(path: Path) -> InputError:
    return InputError(
        f"{path} is not an ONNX model, or is damaged. Check the path, or copy it anew."
    )
