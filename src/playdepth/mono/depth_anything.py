"""`depth-anything`: Depth Anything V2 Small (Yang et al. 2024), from its ONNX export."""

import os
from pathlib import Path

import cv2
import numpy as np

from playdepth.geometry import Camera, Kind
from playdepth.geometry.arrays import Image
from playdepth.geometry.scaling import depth_from_inverse
from playdepth.models.hub import IMAGENET_MEAN, IMAGENET_STD, hub_file, local_file
from playdepth.models.network_input import fit_image, planes
from playdepth.models.session import Graph, read_onnx
from playdepth.mono.pipeline import Estimate, MonoEstimator
from playdepth.runtime.errors import InputError

REPOSITORY = "onnx-community/depth-anything-v2-small"
_FILE = "onnx/model.onnx"
_PATCH = 14
_SHORT_SIDE = 518
_LONGEST = 4  # times the short side: a thinner strip is squeezed, which bounds the work


class DepthAnything(MonoEstimator):
    """Inverse depth up to a scale and a shift. `weights` is a copy of the Hub's file or folder."""

    name = "depth-anything"
    kind = Kind.AFFINE_INVERSE

    def __init__(
        self, *, weights: str | os.PathLike[str] | None = None, threads: int | None = None
    ) -> None:
        if weights is None:
            path = hub_file(REPOSITORY, _FILE, otherwise="use --model dino or --model gfd")
        else:
            path = local_file(Path(weights), _FILE, REPOSITORY)
        self.graph = Graph(path, read_onnx(path), threads=threads)
        self.threads = threads
        if [each.name for each in self.graph.session.get_inputs()] != ["pixel_values"]:
            raise InputError(f"{path} is not Depth Anything. Use {_FILE} of {REPOSITORY}.")

    def estimate(self, image: Image, camera: Camera | None) -> Estimate:
        size = image.shape[1::-1]
        pixels = planes(fit_image(image, self.input_size(*size)))
        mean, std = (np.array(x, np.float32)[:, None, None] for x in (IMAGENET_MEAN, IMAGENET_STD))
        inverse, *_ = self.graph.run(pixel_values=(pixels - mean) / std).values()
        return Estimate(depth_from_inverse(cv2.resize(inverse.squeeze(), size)))

    @staticmethod
    def input_size(width: int, height: int) -> tuple[int, int]:
        """The authors' rule: a short side of 518, and whole patches."""
        across, down = (min(side / min(width, height), _LONGEST) for side in (width, height))
        patches = _SHORT_SIDE / _PATCH
        return _PATCH * round(across * patches), _PATCH * round(down * patches)
