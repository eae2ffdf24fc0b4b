"""Depth frame after frame. This is the one place that keeps state between frames."""

import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from playdepth.estimators.by_name import load
from playdepth.estimators.interface import Estimator
from playdepth.formats.images import ImageSource, read_image
from playdepth.formats.pairs import Layout, find_layout, split_frame
from playdepth.geometry import Rig
from playdepth.results.prediction import Prediction
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.sources.addresses import Live, Source, parse_source
from playdepth.sources.feed import ahead
from playdepth.sources.stills import read_frame
from playdepth.stereo.pipeline import StereoEstimator
from playdepth.stereo.rectification.rectifier import Rectifier

if TYPE_CHECKING:
    from playdepth.sources.video import Clip, Decoded

MAX_REFUSED_AT_START = 150
"""Titles and fades hold no stereo, but a video that is still refused after these never will."""


@dataclass(frozen=True, eq=False)
class Frame:
    """One frame's depth, and its place in the video."""

    result: Prediction
    number: int
    """Counts the source's frames from 0, so a gap shows where live frames were dropped."""
    time: float
    """Seconds since the source's first frame."""
    clip: Clip
    shot: int = 0
    """Goes up at each cut. Live input is one shot."""


class Stream:
    """A model at work on one camera. Use one stream for each camera, from one thread at a time.

    The rectification maps, and any repair of the pair, are worked out once and reused. Every frame
    gets its own checks and its own disparity range, so an approaching obstacle is not lost.
    """

    def __init__(
        self,
        model: Estimator | str | os.PathLike[str],
        rig: Rig | None = None,
        *,
        fov: float | None = None,
        layout: Layout | str | None = None,
    ) -> None:
        if layout is not None and layout not in list(Layout):
            raise InputError(f"There is no layout {layout!r}. Choose {' or '.join(Layout)}.")
        self.model = load(model) if isinstance(model, str | os.PathLike) else model
        self.rig, self.fov = rig, fov
        self.layout = Layout(layout) if layout else None
        self._rectifier = Rectifier()

    def predict(self, left: ImageSource, right: ImageSource | None = None) -> Prediction:
        """Depth for the next frame, unsmoothed. For stereo, one image holds both views."""
        left, right = self._views(left, right)
        if right is None or not isinstance(self.model, StereoEstimator):
            return self.model.predict(left, right, self.rig, fov=self.fov)
        frame = read_frame(left, right, self.rig, fov=self.fov)
        return self.model.predict_frame(frame, self._rectifier)

    def run(
        self,
        *sources: str | int | os.PathLike[str] | Live,
        smooth: bool = True,
        max_frames: int | None = None,
    ) -> Generator[Frame]:
        """Depth for a video, camera or URL, or for a left and a right one, in constant memory.

        Live input is never smoothed, and drops frames when the caller falls behind.
        """
        if not 1 <= len(sources) <= self.model.views:
            allowed = "one source" if self.model.views == 1 else "one or two sources"
            raise InputError(f"{self.model.name} takes {allowed}, not {len(sources)}.")
        parsed = [parse_source(source) for source in sources]
        frames = self._predicted(parsed, max_frames)
        if any(isinstance(source, Live) for source in parsed):
            return frames
        return _in_shots(ahead(frames), smooth)

    def _views(
        self, left: ImageSource, right: ImageSource | None
    ) -> tuple[ImageSource, ImageSource | None]:
        if right is not None or self.model.views == 1:
            return left, right
        frame = read_image(left)
        self.layout = self.layout or find_layout(frame)
        return split_frame(frame, self.layout)

    def _predicted(self, sources: list[Source], max_frames: int | None) -> Generator[Frame]:
        """Opening frames that the model refuses get unknown depth, once one is accepted."""
        refused: list[tuple[Decoded, str]] | None = []
        with closing(_in_step(sources)) as steps:
            for decoded, notes in islice(steps, max_frames):
                try:
                    result = self.predict(*(each.image() for each in decoded))
                except InputError as error:
                    if refused is None or len(refused) == MAX_REFUSED_AT_START:
                        raise
                    refused.append((decoded[0]._replace(frame=None), str(error)))
                    continue
                for lost, reason in refused or ():
                    yield Frame(_unknown_like(result, reason), lost.number, lost.time, lost.clip)
                refused = None
                result = replace(result, notes=(*result.notes, *notes))
                yield Frame(result, decoded[0].number, decoded[0].time, decoded[0].clip)
        if refused:
            raise InputError(refused[-1][1])


def _in_step(sources: list[Source]) -> Generator[tuple[list[Decoded], list[Note]]]:
    """Each moment's frame from every source, until one ends."""
    from playdepth.sources.video import decode

    with ExitStack() as stack:
        feeds: list[Iterator[Decoded]] = [
            stack.enter_context(closing(ahead(decode(each), newest_only=isinstance(each, Live))))
            for each in sources
        ]
        for decoded in zip(*feeds, strict=False):
            left, right = decoded[0].clip, decoded[-1].clip
            if abs(left.rate / right.rate - 1) > 0.01:
                raise InputError(
                    f"{sources[0]} has {float(left.rate):g} frames a second, but {sources[1]} has "
                    f"{float(right.rate):g}. Give two videos that were recorded together."
                )
            notes = []
            if left.length and right.length and left.length != right.length:
                text = (
                    f"The videos have {left.length} and {right.length} frames. "
                    "They were taken to start together, and the extra frames were left out."
                )
                notes.append(Note(text, "unequal-lengths", lengths=[left.length, right.length]))
            yield list(decoded), notes


def _in_shots(frames: Generator[Frame], smooth: bool) -> Generator[Frame]:
    from playdepth.video.smoothing import FlickerFilter

    flicker = FlickerFilter(smooth=smooth)
    with closing(frames):
        for frame in frames:
            result = flicker(frame.result)
            yield replace(frame, result=result, shot=flicker.shot)


def _unknown_like(result: Prediction, reason: str) -> Prediction:
    unknown = np.full_like(result.depth, np.nan)
    return replace(
        result,
        image=np.zeros_like(result.image),
        depth=unknown,
        confidence=np.zeros_like(result.confidence),
        measured=np.zeros_like(result.measured),
        disparity=None if result.disparity is None else unknown,
        occluded=None if result.occluded is None else np.zeros_like(result.occluded),
        notes=(Note(reason, "refused"),),
        row_error=None,
    )
