"""The one loop from a source's depth to published files."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from playdepth.formats.ros.map_server import prepare_for_name
from playdepth.formats.ros.storage import BrokenBagError
from playdepth.outputs.sequence import SequenceFiles, reserve
from playdepth.outputs.writer import Target
from playdepth.results.layers import LAYERS, VIDEO_PREVIEW, Layers, check_layers, summary
from playdepth.results.options import Options
from playdepth.results.robot import MAP_YAML
from playdepth.results.saving import default_layers, fit_layers
from playdepth.runtime.atomic import drafting
from playdepth.runtime.errors import InputError
from playdepth.runtime.ownership import Claim, Published
from playdepth.sources.interface import Source
from playdepth.video.stream import DepthFrame

STILLS_ONLY = "parallax.mp4"
_STILL_OF = {VIDEO_PREVIEW: "preview.png", "grey.mp4": "grey.png", "stereo.mp4": "stereo.jpg"}

type Progress = Callable[[int, int | None], None]
"""Takes the number of frames that are done, and of all frames where that is known."""


class BrokeOffError(InputError):
    """A source failed after some of its frames, which were saved."""

    def __init__(self, message: str, saved: list[Path]) -> None:
        super().__init__(message)
        self.saved = saved


def record(
    frames: Generator[DepthFrame],
    source: Source,
    claim: Claim,
    layers: Sequence[str] = (),
    options: Options | None = None,
    *,
    progress: Progress | None = None,
) -> Published:
    """Write each frame's `layers`, or the usual ones, and publish them under `claim`.

    A file's outputs appear when it is done. A live recording takes its name first, its frames
    appear as they come, and Ctrl-C ends it in good order. A bag that breaks off gives its whole
    frames, and then an error.
    """
    options = options or Options()
    if source.is_sequence and set(layers) == {STILLS_ONLY}:
        raise InputError(f"{STILLS_ONLY} is made from a photo. For a video, save stereo.mp4.")
    layers = [layer for layer in layers if not (source.is_sequence and layer == STILLS_ONLY)]
    with closing(frames):
        first = next(frames)
        chosen = layers or default_layers(first.result, sequence=source.is_sequence)
        check_layers(first.result, chosen)
        codes = [note.code for note in first.result.notes]
        if options.min_confidence and "no-confidence" in codes:
            raise InputError("This model gives no confidence. Leave out --min-confidence.")
        with drafting(claim.folder) as draft:
            stem, reserved, failure = draft / claim.name, None, None
            if source.live:
                reserve(stem, chosen)
                reserved = claim.publish(draft)
                stem = claim.folder / reserved.name
            with ExitStack() as cleanup:
                target = Target(stem, source, bool(layers), options, cleanup)
                files = (SequenceFiles if source.is_sequence else _StillFiles)(target, chosen)
                try:
                    for done, frame in enumerate(chain([first], frames), 1):
                        files.add(frame)
                        _show_life(draft)
                        if progress:
                            progress(done, source.length)
                except (KeyboardInterrupt, InputError) as error:
                    if not (source.live or isinstance(error, BrokenBagError)):
                        raise
                    failure = error
                facts = files.finish()
            if reserved:
                published = reserved._replace(facts=facts)
            else:
                # With no recipe, the next run does not take a broken bag for finished.
                claim = replace(claim, recipe=None) if failure else claim
                published = claim.publish(
                    draft, facts, before_renaming={MAP_YAML: prepare_for_name}
                )
    if isinstance(failure, InputError):
        stem = claim.folder / published.name
        saved = f"The {facts['frames']} frames before that were saved as {stem}.*"
        raise BrokeOffError(f"{failure} {saved}", published.paths)
    return published


def _show_life(draft: Path) -> None:
    """Other runs clear away a draft that has been idle for long."""
    os.utime(draft)


class _StillFiles:
    """`<stem>.<layer>.<ext>` for one frame."""

    def __init__(self, target: Target, layers: Sequence[str]) -> None:
        # In a folder that holds videos too, an image gets what it can.
        asked = [_STILL_OF.get(layer, layer) for layer in layers]
        self._target, self._layers = target, [layer for layer in asked if layer in LAYERS]

    def add(self, frame: DepthFrame) -> None:
        target, result = self._target, frame.result
        of = Layers(result, target.options)
        layers, notes = fit_layers(of, self._layers, named=target.named)
        if notes := notes + of.notes(layers):
            of = replace(of, result=replace(result, notes=(*result.notes, *notes)))
        of.write({target.path(layer): layer for layer in layers})
        self._facts = summary(of.result, target.options.min_confidence)

    def finish(self) -> dict[str, Any]:
        return self._facts
