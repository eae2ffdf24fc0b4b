"""The pretrained DINOv2 encoder: finding its weights, and joining them to a model file."""

import hashlib
import math
import os
from pathlib import Path

import numpy as np

from playdepth.models.hub import IMAGENET_MEAN, IMAGENET_STD, hub_file, local_file
from playdepth.runtime.errors import InputError

FOLDER_VARIABLE = "PLAYDEPTH_ENCODER"
PREFIX = "encoder."
"""Starts the names of a model file's inputs that take the encoder's weights."""

_FILE = "model.safetensors"
# Our name for each layer of a block: the Hub's.
_LAYERS = {
    "norm1": "norm1",
    "merge": "attention.output.dense",
    "norm2": "norm2",
    "fc1": "mlp.fc1",
    "fc2": "mlp.fc2",
}

Weights = dict[str, np.ndarray]


def find_encoder(repository: str, folder: str | os.PathLike[str] | None = None) -> Path:
    """The encoder's file: in `folder`, or else in $PLAYDEPTH_ENCODER, or else from the Hub."""
    if folder := folder or os.environ.get(FOLDER_VARIABLE):
        return local_file(Path(folder).expanduser(), _FILE, repository)
    return hub_file(
        repository,
        _FILE,
        otherwise=f"set {FOLDER_VARIABLE} to a folder that holds that file, or use --model gfd, "
        "which needs no download",
    )


def read_encoder(path: Path) -> tuple[Weights, str]:
    """The float32 weights for training's `VisionTransformer`, and their checksum.

    The checksum is the SHA-256 of the tensors as float16, in order of their names, so it also
    holds for a copy that was saved again or at half precision.
    """
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        stored = load_file(path)
        weights = _rearranged({name: each.astype(np.float32) for name, each in stored.items()})
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is damaged, or is not a DINOv2 encoder. Download it again."
        ) from error
    digest = hashlib.sha256()
    for name in sorted(stored):
        digest.update(stored[name].astype("<f2").tobytes())
    return weights, digest.hexdigest()


def _rearranged(stored: Weights) -> Weights:
    """From the Hub's layout to ours, with all that does not depend on the image worked out."""
    positions = stored["embeddings.position_embeddings"]
    grid = math.isqrt(positions.shape[1] - 1)
    # The first layer takes over the normalisation, so that it reads RGB in [-1, 1].
    mean, std = (np.array(x, np.float32)[:, None, None] for x in (IMAGENET_MEAN, IMAGENET_STD))
    kernel = stored["embeddings.patch_embeddings.projection.weight"] / std
    bias = stored["embeddings.patch_embeddings.projection.bias"]
    weights = {
        "patches.weight": kernel / 2,
        "patches.bias": bias + (kernel * (0.5 - mean)).sum((1, 2, 3)),
        "summary": stored["embeddings.cls_token"] + positions[:, :1],
        "positions": positions[0, 1:].T.reshape(1, -1, grid, grid).copy(),
    }
    for index in range(sum(name.endswith("norm1.weight") for name in stored)):
        ours, theirs = f"blocks.{index}", f"encoder.layer.{index}"
        for part in ("weight", "bias"):
            attention = f"{theirs}.attention.attention"
            qkv = [stored[f"{attention}.{role}.{part}"] for role in ("query", "key", "value")]
            weights[f"{ours}.qkv.{part}"] = np.concatenate(qkv)
            for layer, their_layer in _LAYERS.items():
                weights[f"{ours}.{layer}.{part}"] = stored[f"{theirs}.{their_layer}.{part}"]
        for number in (1, 2):
            weights[f"{ours}.scale{number}"] = stored[f"{theirs}.layer_scale{number}.lambda1"]
    return weights
