"""A video's depth as files: a preview video, and a folder of numbered frames for each layer."""

import shutil
import tempfile
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from playdepth.formats import plots
from playdepth.formats.images import shrunk
from playdepth.geometry import Kind
from playdepth.geometry.arrays import Map
from playdepth.results.layers import (
    LAYERS,
    VIDEO_PREVIEW,
    Layers,
    Span,
    check_layers,
    parse_layers,
    summary,
    write_inverse,
    write_json,
)
from playdepth.results.prediction import Prediction
from playdepth.runtime.atomic import replacing
from playdepth.runtime.errors import InputError
from playdepth.runtime.threads import for_each
from playdepth.sources.video import Encoder, encoding
from playdepth.video.stream import Frame

MAX_PREVIEW_SIDE = 1920
LOOKAHEAD_BYTES = 2_000_000_000
"""A shot's range is set once it ends, or once this much of it is waiting on disk."""

_INVERSE, _INFO = "inverse.png", "info.json"
_LIVE_LOOKAHEAD_FRAMES = 10
_UNSEEN_HEADROOM = 0.5


def record(
    frames: Generator[Frame],
    stem: Path,
    layers: Iterable[str] = (),
    *,
    min_confidence: float | None = None,
    progress: Callable[[int, int | None], None] | None = None,
) -> tuple[list[Path], dict[str, Any]]:
    """Write `<stem>.preview.mp4` and `<stem>.<layer>/000000.<ext>`; return the paths and facts.

    A file's outputs appear when it is done. Live frames appear as they come, and Ctrl-C ends the
    recording in good order.
    """
    failure = None
    with closing(frames), ExitStack() as stack:
        first = next(frames)
        started = time.perf_counter()
        layers = parse_layers(layers, [*LAYERS, VIDEO_PREVIEW])
        layers = layers or _default_layers(first.result)
        check_layers(first.result, layers)
        recording = _Recording(stack, first, stem, layers, min_confidence)
        try:
            for frame in chain([first], frames):
                recording.add(frame)
                if progress:
                    progress(recording.count, frame.clip.length)
        except (KeyboardInterrupt, InputError) as error:
            if not first.clip.live:
                raise
            failure = error if isinstance(error, InputError) else None
        facts = recording.finish()
    if failure:
        raise InputError(f"{failure} The {recording.count} frames before that were saved.")
    facts["frames_per_second"] = recording.count / (time.perf_counter() - started)
    return recording.paths, facts


def _default_layers(result: Prediction) -> tuple[str, ...]:
    if result.kind == Kind.METRIC:
        return VIDEO_PREVIEW, "depth.png", _INFO
    return VIDEO_PREVIEW, _INVERSE if result.disparity is None else "disparity.pfm", _INFO


class _Recording:
    def __init__(
        self,
        stack: ExitStack,
        first: Frame,
        stem: Path,
        layers: tuple[str, ...],
        min_confidence: float | None,
    ) -> None:
        self.count = 0
        self.paths: list[Path] = []
        self._stack, self._stem, self._min_confidence = stack, stem, min_confidence
        self._last = first
        self._notes: dict[str, dict[str, Any]] = {}
        self._shots: list[dict[str, Any]] = []
        self._folders: dict[str, Path] = {}
        self._encoder: Encoder | None = None
        self._info: Path | None = None
        stem.parent.mkdir(parents=True, exist_ok=True)
        for layer in layers:
            if layer == VIDEO_PREVIEW:
                self._preview = self._draft_file(layer)
            elif layer == _INFO:
                self._info = self._draft_file(layer)
            else:
                self._folders[layer] = self._draft_folder(layer, live=first.clip.live)
        self._previews = VIDEO_PREVIEW in layers
        self._spool = stack.enter_context(tempfile.TemporaryFile(dir=stem.parent))  # noqa: SIM115
        self._waiting: list[tuple[int, float, Span, Span]] = []
        self._spans: tuple[Span, Span] | None = None

    def add(self, frame: Frame) -> None:
        if not self._shots or frame.shot != self._last.shot:
            self._set_range(whole_shot=True)
            self._spans = None
            self._shots.append({"first_frame": frame.number})
        self._last, self.count = frame, self.count + 1
        for note in frame.result.notes:
            entry = self._notes.setdefault(note.code, note.as_dict() | {"frames": 0})
            entry.setdefault("first_frame", frame.number)
            entry["frames"] += 1
        layers = Layers(frame.result, self._min_confidence)

        def write(layer: str) -> None:
            if layer == _INVERSE:
                self._add_nearness(frame, layers)
            else:
                LAYERS[layer](self._frame_path(layer, frame.number), layers)

        ranged = [_INVERSE] if self._previews else []
        for_each(write, list(dict.fromkeys([*ranged, *self._folders])))

    def finish(self) -> dict[str, Any]:
        self._set_range(whole_shot=True)
        facts = summary(self._last.result) | {
            "frames": self.count,
            "dropped": self._last.number + 1 - self.count,
            "rate": float(self._last.clip.rate),
            "shots": self._shots,
            "notes": list(self._notes.values()),
        }
        for one_frame_only in ("trusted_share", "depth_range", "row_error"):
            del facts[one_frame_only]
        if self._info:
            write_json(self._info, facts)
        return facts

    def _add_nearness(self, frame: Frame, layers: Layers) -> None:
        """The preview and the inverse frames wait for their shot's one range."""
        nearness = layers.nearness
        if _INVERSE not in self._folders:
            nearness = shrunk(nearness, MAX_PREVIEW_SIDE, blend=False)
        if self._spans:
            self._render(frame.number, frame.time, nearness, *self._spans)
            return
        np.save(self._spool, nearness)
        colour_span = plots.value_range(nearness, tail=1)
        full_span = layers.full_span(nearness) if _INVERSE in self._folders else colour_span
        if not np.isfinite(nearness[::8, ::8]).any():
            colour_span = full_span = (np.nan, np.nan)
        self._waiting.append((frame.number, frame.time, colour_span, full_span))
        impatient = frame.clip.live and len(self._waiting) >= _LIVE_LOOKAHEAD_FRAMES
        if impatient or self._spool.tell() > LOOKAHEAD_BYTES:
            self._set_range(whole_shot=False)

    def _set_range(self, *, whole_shot: bool) -> None:
        if not self._waiting:
            return
        spans = np.array([each[2:] for each in self._waiting if not np.isnan(each[2][0])])
        colour = full = (0.0, 1.0)
        if spans.size:
            colour = np.percentile(spans[:, 0, 0], 5), np.percentile(spans[:, 0, 1], 95)
            full = spans[:, 1, 0].min(), spans[:, 1, 1].max()
        headroom = 0 if whole_shot else _UNSEEN_HEADROOM
        colour, full = ((float(a), float(b + headroom * (b - a))) for a, b in (colour, full))
        self._spans = (colour, full) if spans.size else None
        self._shots[-1] |= {"colour_range": list(colour), "inverse_range": list(full)}
        self._spool.seek(0)
        for number, moment, _, _ in self._waiting:
            self._render(number, moment, np.load(self._spool), colour, full)
        self._waiting.clear()
        self._spool.seek(0)
        self._spool.truncate()

    def _render(self, number: int, moment: float, nearness: Map, colour: Span, full: Span) -> None:
        if _INVERSE in self._folders:
            write_inverse(self._frame_path(_INVERSE, number), nearness, full)
        if not self._previews:
            return
        picture = plots.colorize(shrunk(nearness, MAX_PREVIEW_SIDE, blend=False), colour)
        picture = np.vstack(
            [picture, Layers(self._last.result).colour_bar(picture.shape[1], colour)]
        )
        if self._encoder is None:
            height, width = picture.shape[:2]
            rate = self._last.clip.rate
            self._encoder = self._stack.enter_context(encoding(self._preview, rate, width, height))
        self._encoder.add(picture, moment)

    def _frame_path(self, layer: str, number: int) -> Path:
        return self._folders[layer] / f"{number:06d}{Path(layer).suffix}"

    def _draft_file(self, layer: str) -> Path:
        self.paths.append(self._stem.with_name(f"{self._stem.name}.{layer}"))
        return self._stack.enter_context(replacing(self.paths[-1]))

    def _draft_folder(self, layer: str, *, live: bool) -> Path:
        name, suffix = layer.split(".")
        folder = self._stem.with_name(f"{self._stem.name}.{name}")
        if folder not in self.paths:
            self.paths.append(folder)

        def clear() -> None:
            folder.mkdir(exist_ok=True)
            for old in folder.glob(f"*.{suffix}"):
                if old.stem.isdecimal():
                    old.unlink()

        if live:
            clear()
            return folder

        def close(error: type[BaseException] | None, *_: object) -> None:
            if error is None:
                clear()
                for path in draft.iterdir():
                    path.replace(folder / path.name)
            shutil.rmtree(draft)

        draft = folder.with_name(f".{self._stem.name}.{layer}.part")
        shutil.rmtree(draft, ignore_errors=True)  # what a killed run left
        draft.mkdir()
        self._stack.push(close)
        return draft
