"""`coarse-refine`: the stereo report's CoarseNet and RefineNet."""

import os
from typing import Literal

import cv2
import numpy as np

from playdepth.geometry.arrays import Image, Map
from playdepth.models.modelfile import ModelFile
from playdepth.models.network_input import fit_image, planes
from playdepth.runtime.errors import InputError
from playdepth.stereo.matching.match import Match
from playdepth.stereo.pipeline import StereoEstimator

_LOG_LIMIT = 30  # keeps exp finite
_PATCH = (9, 9)
_NOISE_ENERGY = 16
_CONFIRMED = 0.8


class CoarseRefine(StereoEstimator):
    """A baseline that guesses: nothing in the networks compares the two views' pixels.

    So a pixel counts as measured only where the two views turn out to agree with the guess.
    """

    name = "coarse-refine"

    def __init__(
        self,
        *,
        stage: Literal["coarse", "refined"] = "refined",
        weights: str | os.PathLike[str] | None = None,
        threads: int | None = None,
        checks: bool = True,
    ) -> None:
        super().__init__(checks=checks)
        if stage not in ("coarse", "refined"):
            raise InputError(f"The stage must be 'coarse' or 'refined', not {stage!r}.")
        self.stage, self.threads = stage, threads
        self.file = ModelFile.of(self.name, weights, threads=threads)

    def match(self, left: Image, right: Image) -> Match:
        height, width = left.shape[:2]
        extra = self.file.card.extra
        size = tuple(extra["input_size"])
        outputs = self.file.run(
            left=planes(fit_image(left, size)), right=planes(fit_image(right, size))
        )
        log_depth = outputs[self.stage][0].clip(-_LOG_LIMIT, _LOG_LIMIT)
        # That depth is for the card's reference rig. As disparity, it holds for any.
        disparity = np.exp(-log_depth) * (extra["focal_baseline"] * width / size[0])
        return verified(left, right, cv2.resize(disparity, (width, height)))


def verified(left: Image, right: Image, disparity: Map) -> Match:
    """A network's bare disparity, as measured only where the two views agree with it."""
    sources = np.arange(left.shape[1], dtype=np.float32) - disparity
    agreement = _agreement(left, right, sources)
    return Match(disparity, agreement, agreement > _CONFIRMED, occluded=sources < 0)


def _agreement(left: Image, right: Image, sources: Map) -> Map:
    """How well each left patch correlates with the right one at column `sources`, in [0, 1]."""
    left_edges, right_edges = (
        cv2.Sobel(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY), cv2.CV_32F, 1, 0)
        for view in (left, right)
    )
    rows = np.indices(sources.shape, np.float32)[0]
    warped = cv2.remap(right_edges, sources, rows, cv2.INTER_LINEAR)
    shared = cv2.blur(left_edges * warped, _PATCH)
    energy = cv2.blur(left_edges**2 + warped**2, _PATCH) / 2
    return (shared / (energy + _NOISE_ENERGY)).clip(0, 1)
