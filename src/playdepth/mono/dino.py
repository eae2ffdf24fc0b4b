"""`dino`: a DINOv2 encoder, which has seen photos but no depth, under our decoder."""

import math
import os
from pathlib import Path

import cv2
import numpy as np

from playdepth.geometry import Camera
from playdepth.geometry.arrays import Image, Map
from playdepth.models.modelfile import shipped
from playdepth.models.network_input import fit_image, planes
from playdepth.mono.dino_graph import with_encoder
from playdepth.mono.pipeline import Estimate, MonoEstimator
from playdepth.mono.upsampling import upsample_depth

_WIDEST = 4.0  # a longer strip is squeezed to this shape, so that it keeps some rows of cells
_LOG_LIMIT = 12  # keeps exp finite
_TOLERANCE = math.log(1.25)


class Dino(MonoEstimator):
    """Depth up to scale from one image, with a sky mask and a confidence.

    `encoder` is a folder with the encoder's weights, in place of the Hub. `int8=False` runs the
    network in float32, and `sharp=False` enlarges its output bilinearly.
    """

    name = "dino"

    def __init__(
        self,
        *,
        weights: str | os.PathLike[str] | None = None,
        encoder: str | os.PathLike[str] | None = None,
        int8: bool = True,
        sharp: bool = True,
        threads: int | None = None,
    ) -> None:
        model = shipped(self.name) if weights is None else Path(weights)
        self.file = with_encoder(model, encoder, int8=int8, threads=threads)
        self.kind, self.sharp, self.threads = self.file.card.kind, sharp, threads

    def estimate(self, image: Image, camera: Camera | None) -> Estimate:
        height, width = image.shape[:2]
        small = fit_image(image, self.input_size(width, height))
        maps = {name: each[0] for name, each in self.file.run(image=planes(small)).items()}
        log_depth, sky = maps["log_depth"], maps["sky"] > 0
        # The loss leaves the scale free, so the median is put at 1.
        solid = log_depth[::4, ::4][~sky[::4, ::4]]
        log_depth = (log_depth - (np.median(solid) if solid.size else 0)).clip(
            -_LOG_LIMIT, _LOG_LIMIT
        )
        log_depth[sky] = np.inf
        depth = upsample_depth(log_depth, small, image, snap=self.sharp, threads=self.threads)
        confidence = cv2.resize(_confidence(maps["log_error"], maps["sky"]), (width, height))
        return Estimate(depth, confidence)

    def input_size(self, width: int, height: int) -> tuple[int, int]:
        """The size that the network reads an image at: its shape, at the area of training."""
        cell, cells = self.file.card.extra["cell"], self.file.card.extra["cells"]
        aspect = min(max(width / height, 1 / _WIDEST), _WIDEST)
        columns, rows = (max(round(math.sqrt(cells * each)), 1) for each in (aspect, 1 / aspect))
        return columns * cell, rows * cell


def _confidence(log_error: Map, sky_logit: Map) -> Map:
    """The network's own chance that a pixel is sky, or else is solid and within 25% of right."""
    within = -np.expm1(-_TOLERANCE * np.exp(-log_error.clip(-_LOG_LIMIT, _LOG_LIMIT)))
    sky = (1 + np.tanh(sky_logit / 2)) / 2
    return np.where(sky_logit > 0, sky, (1 - sky) * within).astype(np.float32)
