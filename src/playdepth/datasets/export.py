"""A dataset in another tool's layout.

An export never replaces a file. It adds those that are missing, and stops at one that differs from
what it would write, so it can be run again after a kill and harms nothing else.
"""

import filecmp
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import batched
from pathlib import Path

from filelock import FileLock

from playdepth.core.sample import Sample
from playdepth.datasets.dataset import SPLITS, Dataset
from playdepth.datasets.layouts import assemble, kitti, middlebury, sceneflow, webdataset
from playdepth.datasets.opening import EXPORT_INDEX
from playdepth.datasets.writer import LOCK, refuse_foreign_folder
from playdepth.runtime.atomic import drafting, remove_drafts
from playdepth.runtime.errors import InputError, naming_a_full_disk
from playdepth.runtime.threads import for_each

FORMATS: dict[str, Callable[[Path, assemble.Place, Sample], str | None]] = {
    "kitti": kitti.write,
    "sceneflow": sceneflow.write,
    "middlebury": middlebury.write,
    "webdataset": webdataset.write,
}
"""Each writes one sample under a folder, and returns a remark if the format lost any of it."""

FRAMES_A_SHARD = 200
_STEREO_LAYERS = {"right", "depth", "disparity", "right_depth", "occluded"}


@dataclass
class ExportReport:
    frames: int = 0
    remarks: dict[str, int] = field(default_factory=dict)
    """What the format could not hold, with the number of frames that it concerns."""


def export(
    dataset: Dataset,
    format_name: str,
    folder: str | os.PathLike[str],
    *,
    progress: Callable[[int, int], None] | None = None,
) -> ExportReport:
    """Write `dataset` into a new or empty `folder`, or finish the same export there."""
    folder, report, done = Path(folder), ExportReport(), 0
    _check(dataset, format_name, folder)
    with naming_a_full_disk(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / LOCK):
            remove_drafts(folder)
            with drafting(folder) as draft:
                _write_index(draft / EXPORT_INDEX, dataset, format_name)
                _add(draft, folder)
            for shard, places in _batches(dataset):
                with drafting(folder) as draft:
                    _write_batch(dataset, format_name, places, draft, report)
                    if format_name == "webdataset":
                        webdataset.pack(draft, shard)
                    _add(draft, folder)
                done += len(places)
                if progress:
                    progress(done, len(dataset))
    if 2 * report.frames < len(dataset):
        raise InputError(
            f"Only {report.frames} of {len(dataset)} frames fit the {format_name} format. "
            f"{' '.join(report.remarks)} Export as webdataset, which holds everything."
        )
    return report


def _check(dataset: Dataset, format_name: str, folder: Path) -> None:
    if format_name not in FORMATS:
        raise InputError(f"There is no format {format_name}. Choose from {', '.join(FORMATS)}.")
    if not len(dataset):
        raise InputError(f"{dataset.root} has no frames to export. Check the path and the split.")
    if folder.resolve().is_relative_to(dataset.root.resolve()):
        raise InputError(f"{folder} is inside the dataset. Choose a folder outside it.")
    refuse_foreign_folder(folder, EXPORT_INDEX, "export")
    if format_name != "webdataset":
        misfits = (_misfit(_with_disparity(sample), format_name) for sample in dataset.spread(8))
        if (first := next(misfits)) and all(misfits):
            raise InputError(f"The frames of {dataset.root} {first}. Export them as webdataset.")


def _misfit(sample: Sample, format_name: str) -> str | None:
    """Why a stereo format cannot take a frame."""
    if sample.right is None or sample.disparity is None:
        return f"are not pairs with disparity, which {format_name} needs"
    if format_name == "kitti" and kitti.share_out_of_range(sample.disparity) > 0.5:
        return "have most of their disparity outside KITTI's 0 to 256 px"
    return None


def _with_disparity(sample: Sample) -> Sample:
    if sample.disparity is None and sample.rig and sample.depth is not None:
        return replace(sample, disparity=sample.rig.disparity(sample.depth))
    return sample


def _write_index(path: Path, dataset: Dataset, format_name: str) -> None:
    """The formats only number their frames, so this keeps what each number was."""
    frames = [[frame.name, frame.scene, frame.split] for frame in dataset.frames]
    index = {"format": format_name, "settings": dataset.settings, "frames": frames}
    path.write_text(json.dumps(index) + "\n", encoding="utf-8")


def _batches(dataset: Dataset) -> Iterator[tuple[str, tuple[assemble.Place, ...]]]:
    """Each of one split, with its name as a shard."""
    scenes = {scene: number for number, scene in enumerate(dict.fromkeys(dataset.scenes))}
    places = [
        assemble.Place(number, scenes[frame.scene], frame.split)
        for number, frame in enumerate(dataset.frames)
    ]
    for split in SPLITS:
        chosen = (place for place in places if place.split == split)
        for number, batch in enumerate(batched(chosen, FRAMES_A_SHARD, strict=False)):
            yield f"{split}-{number:06d}", batch


def _write_batch(
    dataset: Dataset,
    format_name: str,
    places: tuple[assemble.Place, ...],
    folder: Path,
    report: ExportReport,
) -> None:
    outcomes: list[tuple[bool, str | None]] = []

    def write(place: assemble.Place) -> None:
        if format_name == "webdataset":
            sample = _with_disparity(dataset.read(place.number))
        else:
            sample = _with_disparity(dataset.read(place.number, _STEREO_LAYERS))
            if misfit := _misfit(sample, format_name):
                outcomes.append((False, f"Left out those that {misfit}."))
                return
        outcomes.append((True, FORMATS[format_name](folder, place, sample)))

    for_each(write, places)
    for written, remark in outcomes:
        report.frames += written
        if remark:
            report.remarks[remark] = report.remarks.get(remark, 0) + 1


def _add(draft: Path, folder: Path) -> None:
    """Move the files that `folder` lacks, provided that it has all the others as they are."""
    files = {path: folder / path.relative_to(draft) for path in draft.rglob("*") if path.is_file()}
    new = {path: target for path, target in files.items() if not os.path.lexists(target)}
    for path in files.keys() - new.keys():
        if not filecmp.cmp(path, files[path], shallow=False):
            raise InputError(
                f"{files[path]} is from another export, or was changed. Choose a new folder."
            )
    for path, target in new.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        path.rename(target)
