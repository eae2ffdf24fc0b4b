"""Two models on the same samples: their paired differences, and how sure those are."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from playdepth.evaluation.protocols import Averaging
from playdepth.evaluation.report import Document, Report, Row, formatted
from playdepth.runtime.errors import InputError

_DRAWS = 2000
_ENOUGH_SCENES = 5
_LARGEST = 5


@dataclass(frozen=True)
class Difference:
    """One metric's means over the images that have it for both models."""

    a: float
    b: float
    difference: float
    """b - a."""
    interval: tuple[float, float]
    """Of 95%, for the difference. NaN with a single image."""


@dataclass(frozen=True)
class Comparison(Document):
    a: Report
    b: Report
    row: str
    """The first row that both reports have, which `differences` are for."""
    differences: dict[str, Difference]
    metric: str
    """The row's headline metric, which `largest` is for."""
    largest: dict[str, float]
    """b - a on the images where the two differ most."""

    @classmethod
    def of(cls, a: Report, b: Report) -> Self:
        rows = (name for name, row in a.rows.items() if name in b.rows)
        name = next((each for each in rows if a.rows[each].protocol == b.rows[each].protocol), None)
        if name is None:
            raise InputError(f"{a.model} and {b.model} were not scored under one protocol.")
        first, second = a.rows[name], b.rows[name]
        metrics = [metric for metric in first.scores if metric in second.scores]
        paired = {metric: _paired(first, second, metric) for metric in metrics}
        differences = {metric: _difference(each, a.scenes) for metric, each in paired.items()}
        headline = "bad-2" if "bad-2" in metrics else metrics[0]
        changes = [(image, b - a) for image, (a, b) in paired[headline].items() if a != b]
        largest = sorted(changes, key=lambda change: -abs(change[1]))[:_LARGEST]
        return cls(a, b, name, differences, headline, dict(largest))

    def _contents(self) -> dict[str, Any]:
        return asdict(self) | {"a": self.a.as_dict(), "b": self.b.as_dict()}

    def __str__(self) -> str:
        table = [["", "a", "b", "b - a", "95% interval", ""]]
        for metric, each in self.differences.items():
            low, high = each.interval
            cells = [formatted(metric, value) for value in (each.a, each.b, each.difference)]
            interval = f"{formatted(metric, low)} to {formatted(metric, high)}"
            interval = "-" if math.isnan(low) else interval
            table.append([metric, *cells, interval, "*" * (low > 0 or high < 0)])
        widths = [max(map(len, column)) + 2 for column in zip(*table, strict=True)]
        row = self.a.rows[self.row]
        lines = [f"a: {self.a.title}", f"b: {self.b.title}", ""]
        lines.append(f"{self.row} ({row.protocol}; {Averaging.MEAN}; n = {len(row.images)})")
        lines += ["".join(map(str.rjust, cells, widths, strict=True)).rstrip() for cells in table]
        lines += ["* The interval leaves out zero.", ""]
        lines.append(f"{self.metric} differs most on:" if self.largest else "No image differs.")
        for image, change in self.largest.items():
            lines.append(f"  {image}: {'+' * (change > 0)}{formatted(self.metric, change)}")
        remarks = dict.fromkeys([*self.a.remarks, *self.b.remarks])
        return "\n".join([*lines, *(f"\n{remark}" for remark in remarks)])


def _paired(first: Row, second: Row, metric: str) -> dict[str, tuple[float, float]]:
    pairs = {
        image: (scores.get(metric, math.nan), second.images.get(image, {}).get(metric, math.nan))
        for image, scores in first.images.items()
    }
    return {image: pair for image, pair in pairs.items() if not math.isnan(sum(pair))}


def _difference(pairs: dict[str, tuple[float, float]], scenes: dict[str, str]) -> Difference:
    """The interval is a percentile bootstrap (Efron 1979).

    Views of one scene are not independent, so whole scenes are drawn where there are enough.
    """
    if not pairs:
        return Difference(math.nan, math.nan, math.nan, (math.nan, math.nan))
    a, b = np.array(list(pairs.values())).T
    _, groups = np.unique([scenes.get(image) or image for image in pairs], return_inverse=True)
    if groups.max() + 1 < _ENOUGH_SCENES:
        groups = np.arange(len(pairs))
    sums, counts = np.bincount(groups, b - a), np.bincount(groups)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(_DRAWS))
    means = [sums[drawn].sum() / counts[drawn].sum() for drawn in draws]
    low, high = np.percentile(means, [2.5, 97.5]).tolist() if len(pairs) > 1 else [math.nan] * 2
    return Difference(float(a.mean()), float(b.mean()), float((b - a).mean()), (low, high))
