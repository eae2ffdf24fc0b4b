"""Joining a `dino` model file to its encoder. It is done once, and the result is cached."""

import hashlib
import os
import platform
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from playdepth.models.modelfile import ModelFile, read_graph, write_graph
from playdepth.models.network_input import RGB
from playdepth.models.session import read_onnx
from playdepth.mono.encoder import PREFIX, find_encoder, read_encoder
from playdepth.runtime.cache import cache_folder
from playdepth.runtime.errors import InputError

_CACHE_FORMAT = 2


def with_encoder(
    model: Path, encoder: str | os.PathLike[str] | None, *, int8: bool, threads: int | None
) -> ModelFile:
    """The model with the encoder's weights in it, so that it takes only an image."""
    digest = hashlib.sha256(read_onnx(model))
    digest.update(f"{_CACHE_FORMAT} {int8} {version('onnxruntime')} {platform.machine()}".encode())
    cached = cache_folder("dino") / f"{digest.hexdigest()[:32]}.onnx"
    with suppress(InputError):  # not there yet, or damaged
        return ModelFile.of("dino", cached, threads=threads)
    _join(model, encoder, cached, int8=int8)
    return ModelFile(cached, threads=threads)


def _join(model: Path, encoder: str | os.PathLike[str] | None, target: Path, *, int8: bool) -> None:
    from onnx import numpy_helper

    from playdepth.models.quantisation import folded, quantised

    whole, card = read_graph(model)
    card.check("dino", [RGB], model)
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
    write_graph(target, quantised(whole) if int8 else folded(whole), card)
