"""Running an ONNX graph on the CPU."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from playdepth.runtime.errors import InputError, PlaydepthError
from playdepth.runtime.threads import core_count, thread_count

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_MAX_BYTES = 2**31  # ONNX's own limit


class Graph:
    """The `content` of an ONNX file, ready to run. Threads may share it, and it survives a fork."""

    def __init__(self, path: Path, content: bytes, *, threads: int | None = None) -> None:
        self.path, self._content, self._threads = path, content, threads
        # A fork leaves a session's threads behind, so each process has its own session.
        # So has each `thread_limit`, since a session's threads are fixed.
        count = thread_count(threads)
        try:
            self._sessions = {(os.getpid(), count): open_session(content, count)}
        except Exception as error:  # ONNX Runtime's errors have no base class of their own
            raise damaged(path) from error

    @property
    def session(self) -> InferenceSession:
        key = os.getpid(), thread_count(self._threads)
        if key not in self._sessions:
            self._sessions[key] = open_session(self._content, key[1])
        return self._sessions[key]

    def run(self, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        """The graph's outputs by name. They are finite."""
        session = self.session
        names = [output.name for output in session.get_outputs()]
        outputs = dict(zip(names, session.run(names, inputs), strict=True))
        for name, values in outputs.items():
            if not np.isfinite(values).all():
                # Not an InputError, which a stream would blame on the frame and carry on.
                raise PlaydepthError(str(damaged(self.path, f"its {name} is not finite")))
        return outputs

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_sessions": {}}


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


def read_onnx(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"There is no model file {path}.")
    if path.stat().st_size >= _MAX_BYTES:
        raise InputError(f"{path} is over 2 GB, which is more than an ONNX file can hold.")
    return path.read_bytes()


def damaged(path: Path, evidence: str = "it is not an ONNX model") -> InputError:
    return InputError(f"{path} is damaged or was altered: {evidence}. Copy it anew.")
