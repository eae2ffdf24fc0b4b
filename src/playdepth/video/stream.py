"""Depth frame after frame: the one loop from a source to predictions."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice

from playdepth.core.frame import Frame
from playdepth.estimators.by_name import load
from playdepth.estimators.interface import Estimator
from playdepth.formats.images import ImageSource
from playdepth.formats.pairs import Layout
from playdepth.geometry import Rig
from playdepth.results.prediction import Prediction
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.sources.addresses import Live, parse_address
from playdepth.sources.feed import ahead
from playdepth.sources.interface import Reading, Source
from playdepth.sources.kinds import kind_of
from playdepth.sources.video import Video
from playdepth.stereo.continuity import blind_like

MAX_REFUSED_AT_START = 150
"""Titles and fades hold no stereo, but a video that is still refused after these never will."""


@dataclass(frozen=True, eq=False)
class DepthFrame:
    """One frame's depth, and its place in the sequence."""

    result: Prediction
    number: int
    """Counts the source's frames from 0, so a gap shows where frames were dropped."""
    time: float
    """Seconds since frame 0. `result.time` is on the source's own clock."""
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
            raise InputError(f"There is no layout {layout!r}. Choose from {', '.join(Layout)}.")
        self.model = load(model) if isinstance(model, str | os.PathLike) else model
        self._reading = Reading(self.model.views, rig, fov, Layout(layout) if layout else None)
        self._framer = self._reading.framer()
        self._predict = _predictor(self.model, live=False)
        self._predict_live = _predictor(self.model, live=True)

    def predict(self, left: ImageSource, right: ImageSource | None = None) -> Prediction:
        """Depth for a live camera's next frame. For stereo, one image holds both views."""
        return self.predict_frame(self._framer(left, right))

    def predict_frame(self, frame: Frame) -> Prediction:
        """`predict` for a frame that has its own rig and time."""
        return self._predict_live(_unremarked(frame))

    def run(
        self,
        *sources: str | int | os.PathLike[str] | Live,
        topics: Sequence[str] = (),
        smooth: bool = True,
        max_frames: int | None = None,
    ) -> Generator[DepthFrame]:
        """Depth for a video, a bag, a folder of frames, `shot.%04d.png`, a camera or a URL.

        Stereo takes a left and a right one too. Memory does not grow with their length. Live input
        is never smoothed, and drops frames when the caller falls behind.
        `topics` are a bag's image topics, left first.
        """
        if not 1 <= len(sources) <= self.model.views:
            allowed = "one source" if self.model.views == 1 else "one or two sources"
            raise InputError(f"{self.model.name} takes {allowed}, not {len(sources)}.")
        addresses = [parse_address(source) for source in sources]
        reading = replace(self._reading, topics=tuple(topics))
        source = kind_of(addresses, otherwise=Video)(addresses, reading)
        return self.follow(source, smooth=smooth, max_frames=max_frames)

    def follow(
        self, source: Source, *, smooth: bool = True, max_frames: int | None = None
    ) -> Generator[DepthFrame]:
        """`run` for a source that is open already, with its own rig and layout."""
        frames = self._predicted(source, max_frames)
        return frames if source.live or not source.is_sequence else _in_shots(ahead(frames), smooth)

    def _predicted(self, source: Source, max_frames: int | None) -> Generator[DepthFrame]:
        """Opening frames that the model refuses come out blind, once it has accepted one."""
        refused: list[tuple[int, float, str]] | None = []
        predict = self._predict_live if source.live else self._predict
        start = None
        with closing(iter(source)) as frames:
            for frame in islice(frames, max_frames):
                clock = frame.time or 0.0
                if start is None:
                    start = clock if source.start is None else source.start
                try:
                    result = predict(_unremarked(frame) if source.is_sequence else frame)
                except InputError as error:
                    if refused is None or len(refused) == MAX_REFUSED_AT_START:
                        raise InputError(_reason(error, frame)) from error
                    refused.append((frame.number, clock, _reason(error, frame)))
                    continue
                for number, then, reason in refused or ():
                    yield DepthFrame(
                        blind_like(result, then, Note(reason, "refused")), number, then - start
                    )
                refused = None
                yield DepthFrame(result, frame.number, clock - start)
        if refused:
            raise InputError(refused[-1][2])


def _predictor(model: Estimator, *, live: bool) -> Callable[[Frame], Prediction]:
    """A model keeps no state, so one that needs some makes it here. A user's has only `predict`."""
    if live and hasattr(model, "for_live_stream"):
        return model.for_live_stream()
    if hasattr(model, "for_stream"):
        return model.for_stream()
    return lambda frame: model.predict(
        frame.left, frame.right, frame.rig, fov=frame.camera.fov if frame.camera else None
    )


def _unremarked(frame: Frame) -> Frame:
    """Two whole views in one picture are usual in a stream, and need no note on every frame."""
    usual = Layout.SIDE_BY_SIDE, Layout.OVER_UNDER
    notes = (note for note in frame.notes if note.facts.get("layout") not in usual)
    return replace(frame, notes=tuple(notes))


def _reason(error: InputError, frame: Frame) -> str:
    if not any(note.code == "split" for note in frame.notes):
        return str(error)
    return (
        f"{frame.name} was taken to hold both views: {error} "
        "If it holds one, give the right view too, or use `playdepth mono`."
    )


def _in_shots(frames: Generator[DepthFrame], smooth: bool) -> Generator[DepthFrame]:
    from playdepth.video.smoothing import FlickerFilter

    flicker = FlickerFilter(smooth=smooth)
    with closing(frames):
        for frame in frames:
            result = flicker(frame.result)
            yield replace(frame, result=result, shot=flicker.shot)
