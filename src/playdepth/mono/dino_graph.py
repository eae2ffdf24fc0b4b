"""Joining a `dino` model file to its encoder. It is done once, and the result is cached."""

import hashlib
import logging
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from playdepth.models.modelfile import open_session, read_graph
from playdepth.mono.encoder import PREFIX, find_encoder, read_encoder
from playdepth.runtime.atomic import replacing
from playdepth.runtime.cache import cache_folder
from playdepth.runtime.errors import InputError

_FORMAT = 1


def prepared_path(model: Path, *, int8: bool) -> Path:
    """Where the cache keeps a model file's whole graph, whether or not it is there yet."""
    if not model.is_file():
        raise InputError(f"There is no model file {model}.")
    with model.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(f"{_FORMAT} {int8} {version('onnxruntime')} {platform.machine()}".encode())
    return cache_folder("dino") / f"{digest.hexdigest()[:32]}.onnx"


def prepare(model: Path, path: Path, *, encoder: str | os.PathLike[str] | None, int8: bool) -> None:
    """Write a graph that holds the encoder's weights too, and so takes only an image."""
    from onnx import numpy_helper

    whole, card = read_graph(model)
    if card.model != "dino":
        raise InputError(f"{model} holds a {card.model} model, not dino.")
    wanted = card.extra["encoder"]
    source = find_encoder(wanted["repository"], encoder)
    weights, checksum = read_encoder(source)
    if checksum != wanted["checksum"]:
        raise InputError(
            f"{source} is not the encoder that {model.name} was trained on: its checksum differs. "
            f"Use the weights of {wanted['repository']}."
        )
    for value in [value for value in whole.graph.input if value.name.startswith(PREFIX)]:
        tensor = numpy_helper.from_array(weights[value.name.removeprefix(PREFIX)], value.name)
        whole.graph.initializer.append(tensor)
        whole.graph.input.remove(value)

    with replacing(path) as draft, TemporaryDirectory(dir=path.parent) as scratch:
        # Folding merges the adapters into the weights, which must be plain ones to be quantised.
        folded = Path(scratch, "folded.onnx") if int8 else draft
        open_session(whole.SerializeToString(), folded_copy=folded)
        if int8:
            _quantise(folded, draft)


def _quantise(source: Path, target: Path) -> None:
    """The linear layers in 8-bit integers. Convolutions and attention stay in float32."""
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    model = onnx.load(source)
    matrices = {tensor.name for tensor in model.graph.initializer if len(tensor.dims) == 2}
    products = [node for node in model.graph.node if node.op_type == "MatMul"]
    with _quiet():
        quantize_dynamic(
            model,
            target,
            nodes_to_quantize=[node.name for node in products if node.input[1] in matrices],
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,  # full-range products overflow on x86 without VNNI
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )


@contextmanager
def _quiet() -> Iterator[None]:
    """The quantiser advises through the root logger, and would set that up if nobody has."""
    root, handler = logging.getLogger(), logging.NullHandler()
    root.addHandler(handler)
    try:
        yield
    finally:
        root.removeHandler(handler)
