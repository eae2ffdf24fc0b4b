"""The settings that a batch's items share, and one item's way from its source to its files."""

from collections.abc import Generator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from playdepth import __version__
from playdepth.estimators.by_name import load
from playdepth.estimators.interface import Estimator
from playdepth.geometry.camera import check_fov
from playdepth.outputs.outcome import Outcome
from playdepth.outputs.own_depth import OwnDepth
from playdepth.outputs.recording import BrokeOffError, Progress, record
from playdepth.outputs.scale import KnownScale
from playdepth.outputs.sequence import OUTPUTS
from playdepth.results.options import Options
from playdepth.results.saving import parse_layers
from playdepth.runtime.errors import InputError, PlaydepthError, naming_a_full_disk
from playdepth.runtime.ownership import Claim, stamp
from playdepth.sources.interface import Reading, Source
from playdepth.sources.items import Item
from playdepth.video.stream import DepthFrame, Stream


@dataclass(frozen=True)
class Job:
    """Everything that decides an item's outputs. It travels to workers, and so holds no model."""

    model: str
    reading: Reading
    folder: Path
    options: dict[str, Any] = field(default_factory=dict)
    """The model's own keywords."""
    layers: tuple[str, ...] = ()
    """Empty for the usual ones."""
    layer_options: Options = field(default_factory=Options)
    own_depth: OwnDepth | None = None
    """It takes the model's place."""
    scale: KnownScale = field(default_factory=KnownScale)
    smooth: bool | None = None
    """None is the default, which smooths files."""
    max_frames: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "layers", parse_layers(self.layers, OUTPUTS))
        check_fov(self.reading.fov)

    def run(self, item: Item, *, redo: bool = True, progress: Progress | None = None) -> Outcome:
        """Do one item. Bad input is an outcome; a fault that every item would meet is raised."""
        if item.problem:
            return Outcome(item, error=item.problem)
        saved: list[Path] = []
        try:
            source = item.kind(item.addresses, self.reading)
            claim = self._claim(item, source)
            if not redo and (earlier := claim.finished()):
                return Outcome.of(item, earlier, skipped=True)
            frames = self._depth(item, source)
            with naming_a_full_disk(self.folder):
                published = record(
                    frames, source, claim, self.layers, self.layer_options, progress=progress
                )
            return Outcome.of(item, published)
        except BrokeOffError as error:
            message, saved = str(error), error.saved
        except InputError as error:
            message = str(error)
        except MemoryError:
            message = "There is not enough memory for it. Make it smaller."
        except OSError as error:
            message = f"Its outputs could not be written ({error})."
        named = any(str(address) in message for address in item.addresses)
        return Outcome(item, saved, error=message if named else f"{item.addresses[0]}: {message}")

    def anchored(self) -> Job:
        """With absolute paths, for a worker that runs in another folder."""
        model = str(Path(self.model).absolute()) if Path(self.model).exists() else self.model
        scale = replace(self.scale, sparse=self.scale.sparse and self.scale.sparse.absolute())
        own = self.own_depth and replace(self.own_depth, path=self.own_depth.path.absolute())
        return replace(self, model=model, folder=self.folder.absolute(), scale=scale, own_depth=own)

    def _claim(self, item: Item, source: Source) -> Claim:
        """An input is known by where it is: a file that changes is done again under its name."""
        owner = self.reading.views, [path.resolve().as_posix() for path in source.paths]
        model = self.own_depth.files(item) if self.own_depth else [Path(self.model)]
        files = *source.files(), *model, *self.scale.files(item)
        recipe = self._settings, [(file.name, stamp(file)) for file in files]
        folder = self.folder / item.name.parent
        return Claim(folder, item.name.name, None if source.live else owner, recipe)

    @cached_property
    def _settings(self) -> str:
        return ascii((__version__, replace(self.anchored(), folder=Path())))

    def _depth(self, item: Item, source: Source) -> Generator[DepthFrame]:
        if self.scale and source.is_sequence:
            raise InputError("A known distance scales one image. Leave it out for a video.")
        if self.own_depth and source.is_sequence:
            raise InputError("--depth is one image's map. Leave it out for a video.")
        stream = Stream(self.own_depth.estimator(item) if self.own_depth else self._estimator())
        frames = stream.follow(source, smooth=self.smooth is not False, max_frames=self.max_frames)
        if not self.scale:
            return frames
        return (replace(each, result=self.scale.apply(each.result, item)) for each in frames)

    def _estimator(self) -> Estimator:
        """The model, loaded once in each process. Its faults are no one item's."""
        try:
            model = _loaded(self.model, str(stamp(Path(self.model))), **self.options)
        except (InputError, OSError) as error:
            raise PlaydepthError(str(error)) from error
        if model.views != self.reading.views:
            kind, command = ("stereo", "stereo") if model.views == 2 else ("single-image", "mono")
            raise PlaydepthError(
                f"{self.model} is a {kind} model. Use it with `playdepth {command}`."
            )
        return model


@cache
def _loaded(model: str, file_stamp: str, **options: Any) -> Estimator:
    return load(model, **options)
