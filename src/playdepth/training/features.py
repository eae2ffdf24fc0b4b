"""The frozen encoder's features, worked out once for each picture and kept on disk."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from zipfile import BadZipFile

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from playdepth.geometry.arrays import Image
from playdepth.models.network_input import planes
from playdepth.runtime.atomic import replacing
from playdepth.runtime.cache import cache_folder
from playdepth.training.networks.dino import Dino

_STEPS = 12.0  # in one unit of a normalised feature; they stay within about 10 units of zero
_BUILDING = threading.Lock()


class FeatureCache:
    """Files are named after the picture, so runs and processes share them."""

    def __init__(self, build: Callable[[], Dino], identity: str) -> None:
        """`identity` names all that the features depend on, apart from the picture."""
        self._build, self._identity = build, identity
        self._network: Dino | None = None

    def of(self, image: Image) -> NDArray[np.int8]:
        """(rows, columns, channels) bytes for `unpack`."""
        name = hashlib.sha256(f"{self._identity} {image.shape}".encode() + image.tobytes())
        path = cache_folder("features") / f"{name.hexdigest()[:32]}.npz"
        # An .npz has a checksum, so a damaged file is made again like a missing one.
        with suppress(OSError, BadZipFile, ValueError, KeyError, EOFError), np.load(path) as stored:
            return stored["features"]
        with torch.no_grad():
            features = self._encoder().encode(torch.from_numpy(planes(image)))[0]
        packed = (features * _STEPS).round().clamp(-127, 127).to(torch.int8).numpy()
        with replacing(path) as draft:
            np.savez(draft, features=packed)
        return packed

    @staticmethod
    def unpack(packed: Tensor) -> Tensor:
        return packed.float() / _STEPS

    def _encoder(self) -> Dino:
        # Building draws random weights, which must not move the training's own generator.
        with _BUILDING, torch.random.fork_rng(devices=[]):
            self._network = self._network or self._build()
        return self._network

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_network": None}
