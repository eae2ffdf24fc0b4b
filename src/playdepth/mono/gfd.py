"""`gfd`: the residual network of "Playing for Depth"."""

import os

import cv2
import numpy as np

from playdepth.geometry import Camera
from playdepth.geometry.arrays import Image, Map
from playdepth.models.modelfile import ModelFile
from playdepth.models.network_input import fit_image, planes
from playdepth.mono.pipeline import Estimate, MonoEstimator

_LONGEST = 8  # times the short side: a thinner strip is squeezed, which bounds the work
_LOG_LIMIT = 30  # keeps exp finite


class Gfd(MonoEstimator):
    """Relative depth from one image. It needs no download, and gives no sky mask."""

    name = "gfd"

    def __init__(
        self, *, weights: str | os.PathLike[str] | None = None, threads: int | None = None
    ) -> None:
        self.file = ModelFile.of(self.name, weights, threads=threads)
        self.threads = threads
        self.kind = self.file.card.kind

    def estimate(self, image: Image, camera: Camera | None) -> Estimate:
        log_depth = self.heads(image)["log_depth"][..., 0]
        # The loss leaves the scale free, so the median is put at 1.
        depth = np.exp((log_depth - np.median(log_depth)).clip(-_LOG_LIMIT, _LOG_LIMIT))
        return Estimate(cv2.resize(depth, image.shape[1::-1]))

    def heads(self, image: Image) -> dict[str, Map]:
        """The network's (h, w, C) outputs at its own size: `log_depth`, and where it was trained
        with those heads, `normals` (not of unit length) and `classes` (logits)."""
        short, stride = self.file.card.extra["short_side"], self.file.card.extra["stride"]
        width, height = (
            stride * max(round(short * min(side / min(image.shape[:2]), _LONGEST) / stride), 1)
            for side in image.shape[1::-1]
        )
        outputs = self.file.run(image=planes(fit_image(image, (width, height))))
        return {name: maps[0].transpose(1, 2, 0) for name, maps in outputs.items()}
