"""A sequence's outputs: which writer makes each, and the facts of `info.json`."""

import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from playdepth.core.depth_map import Status
from playdepth.outputs.frame_files import FrameFiles, Png16Frames
from playdepth.outputs.shots import GreyFrames, GreyVideo, InverseFrames, PreviewVideo, StereoVideo
from playdepth.outputs.topics import Times, TopicsBag
from playdepth.outputs.writer import Target, Writer
from playdepth.results.layers import LAYERS, VIDEO_PREVIEW, Layers, summary, write_json
from playdepth.runtime.threads import for_each
from playdepth.video.stream import DepthFrame

# Any other layer is written frame by frame. One that images lack is one file for the sequence.
WRITERS: dict[str, type[Writer]] = {
    "depth.png": Png16Frames,
    "disparity.png": Png16Frames,
    "inverse.png": InverseFrames,
    "grey.png": GreyFrames,
    "grey.mp4": GreyVideo,
    "stereo.mp4": StereoVideo,
    VIDEO_PREVIEW: PreviewVideo,
    "topics.mcap": TopicsBag,
    "times.csv": Times,
}
OUTPUTS = list(LAYERS | WRITERS)
"""What `--save` takes."""

_INFO = "info.json"


def reserve(stem: Path, layers: Sequence[str]) -> None:
    """Make each output, empty: a file, or a folder for its frames."""
    for layer in layers:
        if layer in LAYERS and layer != _INFO:
            stem.with_name(f"{stem.name}.{layer.split('.')[0]}").mkdir(exist_ok=True)
        else:
            stem.with_name(f"{stem.name}.{layer}").touch()


class SequenceFiles:
    """`<stem>.<layer>/000000.<ext>` for each frame, and the files that cover all of them."""

    def __init__(self, target: Target, layers: Sequence[str]) -> None:
        reserve(target.stem, layers)
        self._target, self._layers, self._with_info = target, layers, _INFO in layers
        written = [layer for layer in layers if layer != _INFO]
        self._writers = [WRITERS.get(layer, FrameFiles)(target, layer) for layer in written]
        self._started = time.perf_counter()
        self._last: DepthFrame | None = None
        self._statuses: Counter[Status] = Counter()
        self._trusted = 0.0
        self._notes: dict[str, dict[str, Any]] = {}
        self._shots: list[dict[str, Any]] = []
        self._status_changes: list[dict[str, Any]] = []

    def add(self, frame: DepthFrame) -> None:
        of = Layers(frame.result, self._target.options)
        if self._with_info and self._target.source.live and self._last is None:
            # Without the camera, the frames that a kill leaves would be of little use.
            write_json(self._target.path(_INFO), of.info())
        self._count(frame, of)
        for_each(lambda writer: writer.add(frame, of), self._writers)

    def finish(self) -> dict[str, Any]:
        assert self._last
        frames = self._statuses.total()
        facts = summary(self._last.result) | {
            # Frames that differ make the whole degraded.
            "status": str(self._last.result.status if len(self._statuses) == 1 else "degraded"),
            "frames_by_status": {str(status): self._statuses[status] for status in Status},
            "status_changes": self._status_changes,
            "trusted_share": self._trusted / frames,
            "frames": frames,
            "dropped": self._last.number + 1 - frames,
            "rate": float(self._target.source.rate),
            "shots": self._shots,
            "notes": list(self._notes.values()),
        }
        del facts["depth_range"], facts["row_error"]  # they are one frame's
        for writer in self._writers:
            writer.finish(facts)
        if self._with_info:
            write_json(self._target.path(_INFO), facts)
        return facts | {"frames_per_second": frames / (time.perf_counter() - self._started)}

    def _count(self, frame: DepthFrame, of: Layers) -> None:
        last, result = self._last, frame.result
        if last is None or frame.shot != last.shot:
            self._shots.append({"first_frame": frame.number})
        if last is None or result.status != last.result.status:
            self._status_changes.append({"first_frame": frame.number, "status": str(result.status)})
        for note in (*result.notes, *of.notes(self._layers)):
            first = note.as_dict() | {"frames": 0, "first_frame": frame.number}
            self._notes.setdefault(note.code, first)["frames"] += 1
        trusted = result.trusted(self._target.options.min_confidence)
        self._trusted += np.count_nonzero(trusted) / trusted.size
        self._statuses[result.status] += 1
        self._last = frame
