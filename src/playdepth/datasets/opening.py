"""Recognising the dataset in a folder."""

import json
import math
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from playdepth.datasets import layouts, store
from playdepth.datasets.dataset import Dataset, Entry, draw_splits
from playdepth.datasets.layouts.tree import Tree
from playdepth.runtime.errors import InputError

EXPORT_INDEX = "playdepth-export.json"

Finder = Callable[[Tree], Iterable[Entry]]

# A folder that holds one layer of a dataset, whose other layers lie beside it.
_LAYER_FOLDER = re.compile(
    r"two_view_.*_gt|disp_(noc|occ).*|(image|colored)_\d|depth(_left)?|disparity|rgb|left|right"
)


def open_dataset(
    path: str | os.PathLike[str], *, layout: str | None = None, depth_scale: float | None = None
) -> Dataset:
    """The samples in a folder of our own format, a public set, or plain images and depth maps.

    `layout` overrides what is recognised. `depth_scale` is the number of stored units in a metre
    for plain folders: 1000 for millimetres. Without it, their integer depth is only up to scale.
    """
    root = Path(os.path.abspath(path))  # noqa: PTH100 (resolve() would lose the names of links)
    if not root.exists():
        raise InputError(f"The dataset {path} does not exist. Check the path.")
    if depth_scale is not None and not 0 < depth_scale < math.inf:
        raise InputError(f"The depth scale is {depth_scale}. Give the stored units in one metre.")
    if (root / store.MANIFEST).exists():
        if layout not in (None, "playdepth"):
            raise InputError(f"{path} is in playdepth's own format, not {layout}. Give no layout.")
        dataset = Dataset(
            root, "playdepth", store.find(root), store.read_manifest(root)["settings"]
        )
    else:
        dataset = _recognise(root, layout, depth_scale)
    if depth_scale is not None and dataset.layout != "plain":
        raise InputError(f"{path} is {dataset.layout} data, whose unit is known. Give no scale.")
    return dataset


def _recognise(root: Path, layout: str | None, depth_scale: float | None) -> Dataset:
    finders: dict[str, Finder] = {**layouts.PUBLISHED, **layouts.LOOSE}
    finders["plain"] = partial(layouts.plain.find, depth_scale=depth_scale)
    if layout is not None and layout not in finders:
        raise InputError(f"There is no layout {layout!r}. Choose from {', '.join(finders)}.")
    rounds = (
        [[layout]] if layout else [list(layouts.PUBLISHED), *([each] for each in layouts.LOOSE)]
    )
    tree = Tree(root)
    for names in rounds:
        found = {name: frames for name in names if (frames := list(finders[name](tree)))}
        if found:
            frames = [frame for each in found.values() for frame in each]
            # Public sets come with a test part whose truth is withheld.
            kept = [frame for frame in frames if frame.has_truth] or frames
            if len(kept) < len(frames):
                tree.notes.append(f"Left out {len(frames) - len(kept)} without ground truth.")
            dataset = Dataset(root, " + ".join(found), _finished(kept), notes=tuple(tree.notes))
            return _as_exported(dataset) if (root / EXPORT_INDEX).is_file() else dataset
    if _LAYER_FOLDER.fullmatch(root.name.lower()):
        return _recognise(root.parent, layout, depth_scale)
    if inner := tree.matches(re.escape(store.MANIFEST)):
        raise InputError(f"{root} is not a dataset, but holds some. Open one: {inner[0][0]}")
    raise InputError(
        f"Found no dataset in {root}. Expected playdepth's own format, images with depth maps of "
        f"the same name (rgb/a.png, depth/a.png), or one of: {', '.join(finders)}."
    )


def _finished(frames: list[Entry]) -> list[Entry]:
    """With splits and short names. Layouts name frames by whole paths, to keep them unique."""
    splits = draw_splits({frame.scene for frame in frames})
    folders = {frame.name.rpartition("/")[0] for frame in frames}
    shared = len(os.path.commonpath(folders).rstrip("/")) + 1
    return [
        each._replace(name=each.name[shared:], split=each.split or splits[each.scene])
        for each in frames
    ]


def _as_exported(dataset: Dataset) -> Dataset:
    """With the order, names, scenes, splits and settings that our export's index kept."""
    path = dataset.root / EXPORT_INDEX
    try:
        index, frames = json.loads(path.read_bytes()), {}
        for frame in dataset.frames:
            number = int(frame.name.rpartition("/")[2].removesuffix("_10"))
            name, scene, split = index["frames"][number]
            frames[number] = frame._replace(name=name, scene=scene, split=split)
        ordered = [frames[number] for number in sorted(frames)]
        return replace(dataset, frames=ordered, settings=dict(index["settings"]))
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} does not fit the files beside it. Move it away.") from error
