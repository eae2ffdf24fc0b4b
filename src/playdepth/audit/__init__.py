"""What a dataset holds, and which of its frames are faulty."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from playdepth.core.sample import Sample
from playdepth.datasets import Dataset
from playdepth.datasets.checks import find_faults, nearness
from playdepth.datasets.duplicates import SeenFrames, Signature, signature
from playdepth.formats import plots
from playdepth.formats.images import shrunk, write_image
from playdepth.geometry.arrays import Image
from playdepth.results.layers import write_json
from playdepth.runtime import runner
from playdepth.runtime.atomic import drafting
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.runtime.ownership import Claim

SHEET_FRAMES = 24
_THUMBNAIL_SIDE = 240
_LAYERS = {"right", "depth", "disparity", "occluded"}
_EDGES = np.array([0, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256, 1000, np.inf], np.float32)
_BINS = [f"{low:g} to {high:g}" for low, high in pairwise(_EDGES[:-1])]
_BINS += [f"over {_EDGES[-2]:g}", "sky", "unknown"]
_BATCH = 64
_WORTH_PROCESSES = 300
"""The number of frames from which starting workers pays."""


class _Look(NamedTuple):
    """All that is kept of one frame."""

    faults: list[Note]
    signature: Signature | None = None
    quantity: str = ""
    shares: np.ndarray | None = None
    traits: tuple[str, ...] = ()


@dataclass
class Audit:
    dataset: Dataset
    faults: dict[str, list[Note]] = field(default_factory=dict)
    """By frame name. The codes are unreadable, empty-depth, edges-disagree, no-warp, duplicate."""
    traits: Counter[str] = field(default_factory=Counter)
    """How many frames have each size, number of views and weather."""
    histograms: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def distribution(self) -> dict[str, dict[str, float]]:
        """For each quantity and unit in the dataset, the share of pixels in each range."""
        return {
            quantity: dict(zip(_BINS, (counts / counts.sum()).tolist(), strict=True))
            for quantity, counts in self.histograms.items()
        }

    def as_dict(self) -> dict[str, Any]:
        return {
            "dataset": str(self.dataset.root),
            "layout": self.dataset.layout,
            "frames": len(self.dataset),
            "scenes": len(set(self.dataset.scenes)),
            "traits": dict(self.traits),
            "distribution": self.distribution,
            "notes": list(self.dataset.notes),
            "faults": [
                {"frame": name, **note.as_dict()}
                for name, notes in self.faults.items()
                for note in notes
            ],
        }

    def lines(self) -> list[str]:
        dataset = self.dataset
        lines = [
            f"{dataset.root}: {len(dataset)} frames of {len(set(dataset.scenes))} scenes "
            f"({dataset.layout} layout)",
            ", ".join(f"{trait}: {count}" for trait, count in self.traits.most_common(12)),
            *dataset.notes,
        ]
        for quantity, shares in self.distribution.items():
            lines += ["", quantity]
            for span, share in shares.items():
                bar = "#" * round(40 * share / max(shares.values()))
                lines += [f"{span:>13} {share:6.1%} {bar}"] if share >= 0.0005 else []
        lines += ["", f"{len(self.faults) or 'No'} faulty frames"]
        return lines + [f"  {name}: {' '.join(notes)}" for name, notes in self.faults.items()]

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write audit.json and the contact sheets, and return their paths.

        Where the folder holds another dataset's audit, or someone else's files of those names,
        they become audit-2.json and so on.
        """
        folder, dataset = Path(folder), self.dataset
        faulty = [index for index, name in enumerate(dataset.names) if name in self.faults]
        sheets = {"contact-sheet": dataset, "faulty-frames": dataset.subset(faulty)}
        with drafting(folder) as draft:
            write_json(draft / "audit.json", self.as_dict())
            for name, frames in sheets.items():
                if (sheet := contact_sheet(frames.spread(SHEET_FRAMES), self.faults)) is None:
                    (draft / f"{name}.png").touch()  # takes the place of an earlier audit's
                else:
                    write_image(draft / f"{name}.png", sheet)
            paths = Claim(folder, "audit", dataset.root.resolve()).publish(draft).paths
        for path in paths:
            if not path.stat().st_size:
                path.unlink()
        return [path for path in paths if path.exists()]


def audit(dataset: Dataset, *, progress: Callable[[int, int], None] | None = None) -> Audit:
    """Check every frame. One that cannot be read is a fault, not an error."""
    if not len(dataset):
        raise InputError(f"{dataset.root} has no frames to inspect. Check the path and the split.")
    findings, seen = Audit(dataset), SeenFrames()
    batches = ((start, dataset[start : start + _BATCH]) for start in range(0, len(dataset), _BATCH))
    workers = None if len(dataset) >= _WORTH_PROCESSES else 1
    waiting: dict[int, _Look] = {}
    index = 0
    for (start, _), looks in runner.run(_look_at_batch, batches, workers=workers):
        waiting.update(enumerate(looks, start))
        # In order, so that of two duplicates it is always the later one that is named.
        while index in waiting:
            _record(findings, seen, dataset.frames[index].name, waiting.pop(index))
            index += 1
        if progress:
            progress(index, len(dataset))
    return findings


def contact_sheet(dataset: Dataset, faults: dict[str, list[Note]] | None = None) -> Image | None:
    """Each readable frame beside its depth, with near warm and unknown black."""
    cells = []
    for index, name in enumerate(dataset.names):
        try:
            sample = dataset.read(index, {"depth", "disparity"})
        except InputError:
            continue
        panels = [shrunk(sample.left, _THUMBNAIL_SIDE)]
        if (values := nearness(sample)) is not None:
            # The root spreads colours over the far half of a scene too.
            small = shrunk(values, _THUMBNAIL_SIDE, blend=False)
            panels.append(plots.colorize(np.sqrt(small.clip(0))))
        codes = [note.code for note in (faults or {}).get(name, ())]
        caption = "  ".join([name[-32:], *codes]).encode("ascii", "replace").decode()
        cells.append(plots.captioned(plots.tile(panels, columns=2), caption))
    return plots.tile(cells, columns=min(4, len(cells))) if cells else None


def _record(findings: Audit, seen: SeenFrames, name: str, look: _Look) -> None:
    if look.signature and (earlier := seen.add(name, look.signature)):
        look.faults.append(Note(f"A near-duplicate of {earlier}.", "duplicate", of=earlier))
    if look.faults:
        findings.faults[name] = look.faults
    if look.shares is not None:
        findings.histograms[look.quantity] = findings.histograms.get(look.quantity, 0) + look.shares
    findings.traits.update(look.traits)


def _look_at_batch(batch: tuple[int, Dataset]) -> list[_Look]:
    _, dataset = batch
    return [_look(dataset, index) for index in range(len(dataset))]


def _look(dataset: Dataset, index: int) -> _Look:
    try:
        sample = dataset.read(index, _LAYERS)
    except InputError as error:
        return _Look([Note(str(error), "unreadable")])
    height, width = sample.left.shape[:2]
    traits = [f"{width}x{height}", "single views" if sample.right is None else "pairs"]
    traits += [str(sample.meta["weather"])] if "weather" in sample.meta else []
    faults = find_faults(sample)
    if sample.depth is None and sample.disparity is None and "pairs" not in sample.meta:
        faults.append(Note("The depth is missing.", "empty-depth"))
    return _Look(faults, signature(sample), *_histogram(sample), tuple(traits))


def _histogram(sample: Sample) -> tuple[str, np.ndarray | None]:
    values = sample.disparity if sample.depth is None else sample.depth
    if values is None:
        return "", None
    unit = "metres" if sample.kind == "metric" else "relative units"
    quantity = "disparity in pixels" if sample.depth is None else f"depth in {unit}"
    values = values[::4, ::4].ravel()
    bins = np.searchsorted(_EDGES[1:], values, side="right") + np.isnan(values)
    return quantity, np.bincount(bins, minlength=len(_BINS)) / values.size
