"""Making any graph quicker to run: folding its constants, and 8-bit weights."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx

from playdepth.models.session import open_session


def folded(graph: onnx.ModelProto) -> onnx.ModelProto:
    """The graph with its constant parts worked out, such as float16 weights and adapters."""
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "folded.onnx")
        open_session(graph.SerializeToString(), folded_copy=path)
        return onnx.load(path)


def quantised(graph: onnx.ModelProto) -> onnx.ModelProto:
    """The graph with its linear layers in 8-bit integers. The rest stays in float32.

    Activations are scaled as they come (dynamic quantisation), so it needs no sample inputs.
    """
    graph = folded(graph)  # only plain weights can be quantised
    from onnxruntime.quantization import quantize_dynamic  # after `open_session` has set it up

    matrices = {tensor.name for tensor in graph.graph.initializer if len(tensor.dims) == 2}
    products = [node for node in graph.graph.node if node.op_type == "MatMul"]
    with TemporaryDirectory() as scratch, _quiet():
        path = Path(scratch, "quantised.onnx")
        quantize_dynamic(
            graph,
            path,
            nodes_to_quantize=[node.name for node in products if node.input[1] in matrices],
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,  # full-range products overflow on x86 without VNNI
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
        return onnx.load(path)


@contextmanager
def _quiet() -> Iterator[None]:
    """The quantiser advises through the root logger, and would set that up if nobody has."""
    root, handler = logging.getLogger(), logging.NullHandler()
    root.addHandler(handler)
    try:
        yield
    finally:
        root.removeHandler(handler)
