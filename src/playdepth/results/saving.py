"""Which layers a request means, and writing them: all of them, or none."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

from playdepth.core.depth_map import DepthMap
from playdepth.geometry import Kind
from playdepth.results.layers import LAYERS, VIDEO_PREVIEW, Layers, check_layers
from playdepth.results.overflow import PNG16
from playdepth.results.robot import with_map_image
from playdepth.runtime.atomic import drafting
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note

# What a file name that names no layer is taken to mean.
_LAYER_OF_SUFFIX = {
    ".npy": "depth.npy",
    ".exr": "depth.exr",
    ".pfm": "disparity.pfm",
    ".ply": "points.ply",
    ".pcd": "points.pcd",
    ".csv": "scan.csv",
    ".yaml": "occupancy.yaml",
    ".glb": "mesh.glb",
    ".png": "preview.png",
    ".json": "info.json",
    ".mp4": "parallax.mp4",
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
    return with_map_image(layers)


def files_for(of: Layers, target: Path, layers: Iterable[str], stem: str) -> dict[Path, str]:
    """Each file to write, with its layer. `target` is a folder, or else the one file."""
    layers, suffix = parse_layers(layers), target.suffix.lower()
    named = [layer for layer in LAYERS if target.name.lower().endswith(layer)]
    if layers or not (named or suffix in _LAYER_OF_SUFFIX) or target.is_dir():
        if not layers:
            layers, _ = fit_layers(of, default_layers(of.result), named=False)
        return {target / f"{stem}.{layer}": layer for layer in layers}
    layer, *beside = with_map_image((named[0] if named else _LAYER_OF_SUFFIX[suffix],))
    return {target: layer} | {target.with_suffix(Path(each).suffix): each for each in beside}


def write(of: Layers, files: Mapping[Path, str]) -> None:
    """Write each file's layer, all or none. Values that no file can hold give a warning."""
    check_layers(of.result, files.values())
    of.options.refuse_idle(files.values())
    for note in fit_layers(of, files.values(), named=True)[1]:
        if not note.facts["kept"]:
            warnings.warn(note, stacklevel=3)
    (folder,) = {path.parent for path in files}
    with drafting(folder) as draft:  # under their own names, since one file may name another
        of.write({draft / path.name: layer for path, layer in files.items()})
        for path in files:
            (draft / path.name).replace(path)
