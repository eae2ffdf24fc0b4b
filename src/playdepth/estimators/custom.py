"""Model files that hold a network of the user's own."""

import os

import cv2

from playdepth.geometry.arrays import Image
from playdepth.models.modelfile import ModelFile
from playdepth.models.network_input import planes
from playdepth.mono.gfd import Gfd
from playdepth.stereo.matching.match import Match
from playdepth.stereo.models.coarse_refine import verified
from playdepth.stereo.pipeline import StereoEstimator


class CustomMono(Gfd):
    name = "custom-mono"


class CustomStereo(StereoEstimator):
    """It runs at the pair's own size."""

    name = "custom-stereo"

    def __init__(
        self, *, weights: str | os.PathLike[str], threads: int | None = None, checks: bool = True
    ) -> None:
        super().__init__(checks=checks)
        self.threads = threads
        self.file = ModelFile.of(self.name, weights, threads=threads)

    def match(self, left: Image, right: Image) -> Match:
        (height, width), stride = left.shape[:2], self.file.card.extra["stride"]
        margins = 0, -height % stride, 0, -width % stride
        first, second = (
            planes(cv2.copyMakeBorder(view, *margins, cv2.BORDER_REPLICATE))
            for view in (left, right)
        )
        disparity = self.file.run(left=first, right=second)["disparity"]
        return verified(left, right, disparity[0, 0, :height, :width].copy())
