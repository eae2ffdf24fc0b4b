"""The settings that a batch's items share, and the work on one item."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from playdepth import __version__
from playdepth.core.depth_map import check_min_confidence
from playdepth.estimators.by_name import load
from playdepth.estimators.interface import Estimator
from playdepth.formats.listing import list_files
from playdepth.formats.maps import read_map, read_png16
from playdepth.formats.pairs import Layout, read_stereo_image
from playdepth.geometry import Rig
from playdepth.geometry.arrays import Map
from playdepth.geometry.camera import check_fov
from playdepth.outputs.journal import stamp
from playdepth.results.layers import LAYERS, VIDEO_PREVIEW, default_layers, parse_layers, summary
from playdepth.results.prediction import Pixel, Prediction
from playdepth.runtime.errors import InputError, naming_a_full_disk
from playdepth.runtime.notes import Note
from playdepth.sources.items import Item

_SPARSE_SUFFIXES = (".png", ".npy", ".pfm", ".exr")


@dataclass(frozen=True)
class Outcome:
    """What became of one item."""

    item: Item
    outputs: list[Path] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
    skipped: bool = False
    """An earlier run had done it."""

    def as_dict(self) -> dict[str, Any]:
        return {
            "inputs": [str(source) for source in self.item.sources],
            "status": "failed" if self.error else "skipped" if self.skipped else "done",
            "error": self.error,
            "outputs": [str(path) for path in self.outputs],
            **self.facts,
        }


@dataclass(frozen=True)
class Job:
    """Everything that decides an item's outputs. It travels to workers, and so holds no model."""

    model: str
    views: int
    folder: Path
    options: dict[str, Any] = field(default_factory=dict)
    """The model's own keywords."""
    layers: tuple[str, ...] = ()
    """Empty for the usual ones."""
    min_confidence: float | None = None
    rig: Rig | None = None
    fov: float | None = None
    layout: Layout | None = None
    known_depths: dict[Pixel, float] = field(default_factory=dict)
    known_length: tuple[Pixel, Pixel, float] | None = None
    sparse_depth: Path | None = None
    """A map, or a folder of maps that are named like the inputs."""
    smooth: bool = True
    max_frames: int | None = None

    def __post_init__(self) -> None:
        layers = parse_layers(self.layers, [*LAYERS, VIDEO_PREVIEW])
        object.__setattr__(self, "layers", layers)
        check_min_confidence(self.min_confidence)
        check_fov(self.fov)
        if self._scale_sources > 1:
            raise InputError("Give only one of a known depth, a known length and sparse depth.")

    def estimator(self) -> Estimator:
        """The model, loaded once in each process."""
        model = _loaded(self.model, str(stamp(Path(self.model))), **self.options)
        if model.views != self.views:
            kind, command = ("stereo", "stereo") if model.views == 2 else ("single-image", "mono")
            raise InputError(f"{self.model} is a {kind} model. Use it with `playdepth {command}`.")
        return model

    def anchored(self) -> Job:
        """With absolute paths, for a worker that runs in another folder."""
        model = str(Path(self.model).absolute()) if Path(self.model).exists() else self.model
        sparse = self.sparse_depth and self.sparse_depth.absolute()
        return replace(self, model=model, folder=self.folder.absolute(), sparse_depth=sparse)

    def recipe(self, item: Item) -> str:
        """A digest that changes whenever the item's outputs would."""
        files = [source.resolve() for source in item.sources if isinstance(source, Path)]
        stamps = [stamp(path) for path in (*files, Path(self.model), *self.sparse_files(item))]
        described = ascii((__version__, replace(self, folder=Path()), item.name, files, stamps))
        return hashlib.sha256(described.encode()).hexdigest()

    def sparse_files(self, item: Item) -> list[Path]:
        if self.sparse_depth is None or not self.sparse_depth.is_dir():
            return [self.sparse_depth] if self.sparse_depth else []
        folder, stem = self.sparse_depth / item.name.parent, item.sources[0].stem
        return _maps_by_stem(folder, str(stamp(folder))).get(stem, [])

    def run(self, item: Item, progress: Callable[[int, int | None], None] | None = None) -> Outcome:
        """Do one item. Bad input is an outcome; a fault that every item would meet is raised."""
        if item.problem:
            return Outcome(item, error=item.problem)
        model = self.estimator()
        try:
            with naming_a_full_disk(self.folder):
                if item.is_video:
                    return self._video(model, item, progress)
                return self._still(model, item)
        except InputError as error:
            message = str(error)
        except MemoryError:
            message = "There is not enough memory for it. Make it smaller."
        except OSError as error:
            message = f"Its outputs could not be written ({error})."
        named = any(str(source) in message for source in item.sources)
        return Outcome(item, error=message if named else f"{item.sources[0]}: {message}")

    @property
    def _scale_sources(self) -> int:
        return sum(map(bool, (self.known_depths, self.known_length, self.sparse_depth)))

    def _still(self, model: Estimator, item: Item) -> Outcome:
        result = self._scaled(self._predict(model, item), item)
        layers = ["preview.png" if layer == VIDEO_PREVIEW else layer for layer in self.layers]
        folder = self.folder / item.name.parent
        layers = layers or default_layers(result)
        files = result.save(
            folder, *layers, stem=item.name.name, min_confidence=self.min_confidence
        )
        if any(layer.startswith(("points", "mesh", "normals")) for layer in layers):
            result = replace(result, notes=result.notes + result.assumptions())
        return Outcome(item, files, summary(result, self.min_confidence))

    def _predict(self, model: Estimator, item: Item) -> Prediction:
        paths = [source for source in item.sources if isinstance(source, Path)]
        if len(paths) == self.views:
            return model.predict(
                paths[0], paths[-1] if self.views == 2 else None, self.rig, fov=self.fov
            )
        left, right = read_stereo_image(paths[0], self.layout)
        try:
            result = model.predict(left, right, self.rig, fov=self.fov)
        except InputError as error:
            raise InputError(
                f"{paths[0]} was taken to hold both views: {error} "
                "If it holds one, give the right view too, or use `playdepth mono`."
            ) from error
        if self.layout or paths[0].suffix.lower() in (".mpo", ".jps"):
            return result
        text = f"The file was taken to hold two views of {left.shape[1]}x{left.shape[0]}."
        return replace(result, notes=(Note(text, "split"), *result.notes))

    def _scaled(self, result: Prediction, item: Item) -> Prediction:
        if self.known_depths:
            return result.in_metres(self.known_depths)
        if self.known_length:
            return result.with_length(*self.known_length)
        if self.sparse_depth:
            return result.in_metres(self._read_sparse(item))
        return result

    def _read_sparse(self, item: Item) -> Map:
        files = self.sparse_files(item)
        if len(files) != 1:
            raise InputError(
                f"{self.sparse_depth} has {len(files)} depth maps named like this image. Give one."
            )
        path = files[0]
        return read_png16(path, scale=1000) if path.suffix.lower() == ".png" else read_map(path)

    def _video(
        self, model: Estimator, item: Item, progress: Callable[[int, int | None], None] | None
    ) -> Outcome:
        from playdepth.outputs.recording import record
        from playdepth.video.stream import Stream

        if self._scale_sources:
            raise InputError("A known distance scales one image. Leave it out for a video.")
        stream = Stream(model, rig=self.rig, fov=self.fov, layout=self.layout)
        frames = stream.run(*item.sources, smooth=self.smooth, max_frames=self.max_frames)
        files, facts = record(
            frames,
            self.folder / item.name,
            self.layers,
            min_confidence=self.min_confidence,
            progress=progress,
        )
        return Outcome(item, files, facts)


@cache
def _loaded(model: str, file_stamp: str, **options: Any) -> Estimator:
    return load(model, **options)


@cache
def _maps_by_stem(folder: Path, folder_stamp: str) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in list_files(folder, _SPARSE_SUFFIXES):
        found.setdefault(path.stem, []).append(path)
    return found
