"""A prediction as files. Each layer is named `layer.ext`, and has one line in `LAYERS`."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from playdepth.core.depth_map import DepthMap
from playdepth.formats import maps, plots
from playdepth.formats.images import shrunk
from playdepth.formats.meshes import write_glb, write_ply
from playdepth.formats.png import write_png
from playdepth.geometry import Kind
from playdepth.geometry.arrays import Grey, Image, Map
from playdepth.geometry.surface import Mesh, PointCloud
from playdepth.results.overflow import KITTI_STEPS, MILLIMETRES, PNG16, Loss
from playdepth.runtime.atomic import replacing
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.runtime.threads import for_each

MAX_PREVIEW_SIDE = 2560

Span = tuple[float, float]


@dataclass(frozen=True)
class Layers:
    """One prediction's maps, as they are saved."""

    result: DepthMap
    min_confidence: float | None = None

    @cached_property
    def depth(self) -> Map:
        """Metres from stereo leave out what was not measured well. Other depth is dense."""
        result = self.result
        measurement = result.kind == Kind.METRIC and result.disparity is not None
        if self.min_confidence == 0 or not (measurement or self.min_confidence):
            return result.depth
        return np.where(result.trusted(self.min_confidence), result.depth, np.float32(np.nan))

    @property
    def disparity(self) -> Map:
        assert self.result.disparity is not None
        return self.result.disparity

    @cached_property
    def nearness(self) -> Map:
        """Dense inverse depth, which for a pair with no rig is its disparity."""
        if (rig := self.result.rig) is not None:
            return (self.disparity + np.float32(rig.doffs)) / np.float32(rig.left.fx * rig.baseline)
        return self.disparity if self._in_pixels else plots.inverse_depth(self.result.depth)

    def full_span(self, nearness: Map) -> Span:
        """All of the nearness, except for the few wild values that stereo can have."""
        return plots.value_range(nearness, tail=0 if self.result.disparity is None else 0.1)

    def colour_bar(self, width: int, span: Span) -> Image:
        if self._in_pixels:
            return plots.colour_bar(width, span, "disparity (px)")
        title = "depth (m)" if self.result.kind == Kind.METRIC else "relative depth"
        return plots.colour_bar(width, span, title, label=_depth_label)

    def preview(self) -> Image:
        nearness = shrunk(self.nearness, MAX_PREVIEW_SIDE, blend=False)
        span = plots.value_range(nearness)
        return np.vstack([plots.colorize(nearness, span), self.colour_bar(nearness.shape[1], span)])

    @property
    def points(self) -> PointCloud:
        return self.result.points(min_confidence=self.min_confidence)

    @property
    def mesh(self) -> Mesh:
        return self.result.mesh(min_confidence=self.min_confidence)

    def write(self, files: Mapping[Path, str]) -> None:
        """Each file's layer, on every core."""
        for_each(lambda path: LAYERS[files[path]](path, self), list(files))

    def loss(self, layer: str) -> Loss:
        return Loss.of(layer, self.depth if layer == "depth.png" else self.disparity)

    def write_inverse(self, path: Path) -> None:
        nearness = self.nearness
        write_inverse(path, nearness, self.full_span(nearness))

    def confidence(self) -> Grey:
        return np.rint(self.result.confidence * 255).astype(np.uint8)

    def normals(self) -> Image:
        from playdepth.geometry.normals import normals_from_depth

        result = self.result
        return plots.colorize_normals(normals_from_depth(result.depth, result.camera_or_guess()))

    @property
    def _in_pixels(self) -> bool:
        result = self.result
        return result.disparity is not None and result.rig is None and result.kind != Kind.METRIC


def write_inverse(path: Path, nearness: Map, span: Span) -> None:
    maps.write_png16_span(path, nearness, span, key="inverse depth at black and white")


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


LAYERS: dict[str, Callable[[Path, Layers], None]] = {
    "depth.npy": lambda path, of: maps.write_npy(path, of.depth),
    "depth.exr": lambda path, of: maps.write_exr(path, of.depth),
    "depth.png": lambda path, of: maps.write_png16(path, of.depth, scale=MILLIMETRES),
    "inverse.png": lambda path, of: of.write_inverse(path),
    "disparity.pfm": lambda path, of: maps.write_pfm(path, of.disparity),
    "disparity.npy": lambda path, of: maps.write_npy(path, of.disparity),
    "disparity.png": lambda path, of: maps.write_png16(path, of.disparity, scale=KITTI_STEPS),
    "points.ply": lambda path, of: write_ply(path, of.points),
    "points.glb": lambda path, of: write_glb(path, of.points),
    "mesh.ply": lambda path, of: write_ply(path, of.mesh),
    "mesh.glb": lambda path, of: write_glb(path, of.mesh),
    "confidence.png": lambda path, of: write_png(path, of.confidence()),
    "normals.png": lambda path, of: write_png(path, of.normals()),
    "preview.png": lambda path, of: write_png(path, of.preview()),
    "image.png": lambda path, of: write_png(path, of.result.image),
    "info.json": lambda path, of: write_json(path, summary(of.result, of.min_confidence)),
}

VIDEO_PREVIEW = "preview.mp4"
FILTERED = ("depth", "points", "mesh", "info")
"""The layers that `min_confidence` changes."""

# What a file name that names no layer is taken to mean.
_LAYER_OF_SUFFIX = {
    ".npy": "depth.npy",
    ".exr": "depth.exr",
    ".pfm": "disparity.pfm",
    ".ply": "points.ply",
    ".glb": "mesh.glb",
    ".png": "preview.png",
    ".json": "info.json",
}


def default_layers(result: DepthMap, *, sequence: bool = False) -> list[str]:
    """What is written unasked. `fit_layers` then makes room for values that a PNG cannot hold."""
    metric, stereo = result.kind == Kind.METRIC, result.disparity is not None
    if sequence:
        numbers = "depth.png" if metric else "disparity.pfm" if stereo else "inverse.png"
        return [VIDEO_PREVIEW, numbers, "info.json"]
    if stereo:
        numbers = "depth.png" if metric else "inverse.png"
        return ["preview.png", "disparity.pfm", numbers, "points.ply"]
    return ["preview.png", "inverse.png", *(["depth.npy"] if metric else []), "mesh.glb"]


def fit_layers(of: Layers, layers: Iterable[str], *, named: bool) -> tuple[list[str], list[Note]]:
    """The layers to write, and notes on what a PNG among them cannot hold.

    A usual PNG is joined by a file that holds the rest, or gives way to it. A `named` one stays.
    """
    fitted, notes = list(layers), []
    for loss in [of.loss(layer) for layer in fitted if layer in PNG16]:
        if not loss.matters:
            continue
        if named:
            loss.refuse_if_most()
        else:
            fitted.append(loss.wider)
            if loss.is_most:
                fitted.remove(loss.layer)
        notes.append(loss.note(kept=loss.wider in fitted))
    return fitted, notes


def parse_layers(names: Iterable[str], known: Iterable[str] = LAYERS) -> tuple[str, ...]:
    """The layers that `names` ask for, each once."""
    layers, known = tuple(dict.fromkeys(name.lower() for name in names)), list(known)
    for layer in layers:
        if layer not in known:
            near = [name for name in known if name.split(".")[0] == layer.split(".")[0]]
            raise InputError(
                f"There is no output {layer!r}. Choose from {', '.join(near or known)}."
            )
    return layers


def files_for(
    result: DepthMap,
    target: Path,
    layers: Iterable[str],
    stem: str,
    min_confidence: float | None = None,
) -> dict[Path, str]:
    """Each file to write, with its layer. `target` is a folder, or else the one file."""
    layers, suffix = parse_layers(layers), target.suffix.lower()
    if layers or suffix not in _LAYER_OF_SUFFIX or target.is_dir():
        if not layers:
            of = Layers(result, min_confidence)
            layers, _ = fit_layers(of, default_layers(result), named=False)
        return {target / f"{stem}.{layer}": layer for layer in layers}
    named = [layer for layer in LAYERS if target.name.lower().endswith(layer)]
    return {target: named[0] if named else _LAYER_OF_SUFFIX[suffix]}


def check_layers(result: DepthMap, layers: Iterable[str]) -> None:
    """Refuse a layer that this result cannot fill truthfully."""
    for layer in layers:
        if layer.startswith("disparity") and result.disparity is None:
            raise InputError(f"{layer} needs a stereo pair. Save inverse.png or depth.npy instead.")
        if layer == "depth.png" and result.kind != Kind.METRIC:
            remedy = "a known distance" if result.disparity is None else "a calibration in metres"
            raise InputError(
                "depth.png holds millimetres, but this depth is relative. "
                f"Give {remedy}, or save inverse.png, depth.exr or depth.npy."
            )


def write(
    result: DepthMap, files: Mapping[Path, str], *, min_confidence: float | None = None
) -> None:
    """Write each file's layer, all or none. Values that no file can hold give a warning."""
    check_layers(result, files.values())
    of = Layers(result, min_confidence)
    for note in fit_layers(of, files.values(), named=True)[1]:
        if not note.facts["kept"]:
            warnings.warn(note, stacklevel=3)
    for folder in {path.parent for path in files}:
        folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:
        of.write({drafts.enter_context(replacing(path)): layer for path, layer in files.items()})


def summary(result: DepthMap, min_confidence: float | None = None) -> dict[str, Any]:
    """What a script wants to know about a result, in plain JSON values."""
    height, width = result.depth.shape
    camera = result.camera and asdict(result.camera) | {"rotation": result.camera.rotation.tolist()}
    trusted = result.trusted(min_confidence)
    step = max(1, max(height, width) // 400)
    depths = result.depth[::step, ::step][trusted[::step, ::step]]
    return {
        "width": width,
        "height": height,
        "kind": str(result.kind),
        "status": str(result.status),
        "trusted_share": np.count_nonzero(trusted) / trusted.size,
        "depth_range": list(plots.value_range(depths[None], tail=1)) if depths.size else None,
        "camera": camera,
        "baseline": result.rig and result.rig.baseline,
        "doffs": result.rig and result.rig.doffs,
        "row_error": result.row_error,
        "notes": [note.as_dict() for note in result.notes],
    }


def _depth_label(inverse: float) -> str:
    if inverse <= 0:
        return "far"
    return f"{1 / inverse:.3g}" if inverse > 0.01 else f"{1 / inverse:.0f}"
