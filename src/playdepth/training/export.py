"""From a torch network to a model file, and back."""

import copy
import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

from playdepth.models.card import Card
from playdepth.models.modelfile import read_graph, write_graph
from playdepth.runtime.errors import InputError, PlaydepthError
from playdepth.training.task import Export

_HALF = ":float16"  # ends the name of a weight that is stored at half precision
_LEAST_HALVED = 1024  # smaller tensors save nothing, and include the delicate ones


def write_model(
    network: nn.Module, export: Export, card: Card, path: Path, *, half: bool = True
) -> None:
    """Write one ONNX file. With `half`, weights are stored as float16 and run as float32."""
    network = copy.deepcopy(network).cpu().eval().requires_grad_(False)
    for parameter in network.parameters():
        parameter.data = parameter.data.clone(memory_format=torch.contiguous_format)
    try:
        model = _trace(network, export)
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise PlaydepthError(
            f"torch cannot export this network to ONNX: {cause}\nThe checkpoint is kept. "
            "Mend the network's forward, then run the same command."
        ) from error
    graph, weights = model.graph, network.state_dict()

    stored = [t for t in graph.initializer if not (export.omit and t.name.startswith(export.omit))]
    stored_names = {tensor.name for tensor in stored}
    inputs = [value for value in graph.input if value.name not in stored_names]
    casts = []
    for tensor in stored:
        if half and tensor.name in weights and (halved := _halved(tensor)) is not None:
            casts.append(helper.make_node("Cast", [halved.name], [tensor.name], to=tensor.FLOAT))
            tensor.CopyFrom(halved)
    for node in graph.node:
        # The exporter's notes hold source paths from the training machine.
        node.ClearField("metadata_props")
        node.ClearField("doc_string")
    for value in (*inputs, *graph.output, *stored):
        value.ClearField("metadata_props")

    nodes = [*casts, *graph.node]
    graph.CopyFrom(helper.make_graph(nodes, card.model, inputs, graph.output, stored))
    write_graph(path, model, card)


def load_weights(network: nn.Module, path: Path) -> None:
    """Start `network` from a model file. Parts that the file lacks, like new heads, stay fresh."""
    stored = {
        tensor.name.removesuffix(_HALF): tensor
        for tensor in read_graph(path)[0].graph.initializer
        if tensor.data_location != tensor.EXTERNAL
    }
    state = network.state_dict()
    # Torch names have dots; the exporter's own constants have none.
    strays = [name for name in stored if "." in name and name not in state]
    shared = {name: tensor for name, tensor in stored.items() if name in state}
    misfits = [name for name, tensor in shared.items() if tuple(tensor.dims) != state[name].shape]
    if strays or misfits or not shared:
        where = next(iter(misfits + strays), "every weight")
        raise InputError(
            f"{path} does not fit the recipe's network, at {where}. "
            "Leave out the options that change the network's shape."
        )
    weights = {name: torch.tensor(numpy_helper.to_array(t)) for name, t in shared.items()}
    network.load_state_dict(state | weights)


def _trace(network: nn.Module, export: Export) -> onnx.ModelProto:
    """The graph, with each weight as an input too: the optimiser leaves those whole and named."""
    axes = [dict(export.dynamic.get(name, {})) or None for name in export.inputs]
    for chatty in ("torch.onnx", "onnx_ir", "onnxscript"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            tuple(export.inputs.values()),
            input_names=list(export.inputs),
            output_names=list(export.outputs),
            dynamic_shapes=axes if export.dynamic else None,
            opset_version=18,
            dynamo=True,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    graph = program.model.graph
    weights = network.state_dict()
    graph.inputs.extend(value for name, value in graph.initializers.items() if name in weights)
    program.optimize()
    model = program.model_proto
    used = {name for node in model.graph.node for name in node.input} | set(export.inputs)
    for values in (model.graph.input, model.graph.initializer):
        for index in reversed(range(len(values))):
            if values[index].name not in used:
                del values[index]
    return model


def _halved(tensor: onnx.TensorProto) -> onnx.TensorProto | None:
    values = numpy_helper.to_array(tensor)
    if values.dtype != np.float32 or values.size < _LEAST_HALVED:
        return None
    if np.abs(values).max() > np.finfo(np.float16).max:
        return None
    return numpy_helper.from_array(values.astype(np.float16), tensor.name + _HALF)
