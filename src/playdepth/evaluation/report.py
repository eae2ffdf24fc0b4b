"""Scores, each with the protocol that gave it."""

import json
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from playdepth.evaluation.metrics import Tally, Total, pool
from playdepth.evaluation.protocols import Averaging
from playdepth.results.layers import write_json

Scores = dict[str, float]


class Measurement(NamedTuple):
    """One image's part in one row."""

    row: str
    protocol: str
    tally: Tally
    averaging: Averaging = Averaging.MEAN
    weight: float = 1.0


@dataclass(frozen=True)
class Row:
    protocol: str
    """The pixels, alignment, crop and cap, in words."""
    averaging: Averaging
    scores: Scores
    """Averaged as `averaging` says. NaN where no pixel could be scored."""
    pooled: Scores
    """With every pixel of every image weighing the same."""
    images: dict[str, Scores]


class Document(ABC):
    """A result that can be saved as JSON."""

    @abstractmethod
    def _contents(self) -> dict[str, Any]: ...

    def as_dict(self) -> dict[str, Any]:
        """Plain JSON values, with None for NaN."""
        return json.loads(json.dumps(self._contents()), parse_constant=lambda _: None)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_json(Path(path), self.as_dict())


@dataclass(frozen=True)
class Report(Document):
    """`scores` has the headline figures, and `rows` every figure under every protocol."""

    model: str
    benchmark: str
    count: int
    seconds: float
    """The median time of the model's `predict`."""
    rows: dict[str, Row]
    notes: tuple[str, ...] = ()
    blind: tuple[str, ...] = ()
    degraded: tuple[str, ...] = ()
    """The images whose predictions had each status. They are scored like the rest."""
    scenes: dict[str, str] = field(default_factory=dict)
    """Each image's."""

    @property
    def scores(self) -> Scores:
        """Each metric from the first row that has it. bad-N, D1, WHDR and coverage are in %."""
        scores: Scores = {}
        for row in self.rows.values():
            scores |= {
                metric: value for metric, value in row.scores.items() if metric not in scores
            }
        return scores

    @property
    def title(self) -> str:
        images = f"{self.count} {self.benchmark} images".replace("  ", " ")
        return f"{self.model} on {images}, {1000 * self.seconds:.0f} ms each"

    @property
    def remarks(self) -> list[str]:
        """The notes, and a sentence on blind images and on degraded ones."""
        doubts = [
            f"{self.model} was {status} on {len(names)} of {self.count} images, which are scored "
            f"like the rest: {', '.join(names[:5])}{', ...' * (len(names) > 5)}"
            for status, names in (("blind", self.blind), ("degraded", self.degraded))
            if names
        ]
        return [*self.notes, *doubts]

    def _contents(self) -> dict[str, Any]:
        return {"scores": self.scores} | asdict(self)

    def __str__(self) -> str:
        lines = [self.title]
        for name, row in self.rows.items():
            cells = [(metric, formatted(metric, value)) for metric, value in row.scores.items()]
            lines += ["", f"{name} ({row.protocol}; {row.averaging}; n = {len(row.images)})"]
            for part in 0, 1:
                lines.append("".join(cell[part].rjust(2 + max(map(len, cell))) for cell in cells))
        return "\n".join([*lines, *(f"\n{remark}" for remark in self.remarks)])


def gather(measured: Sequence[tuple[str, Measurement]]) -> dict[str, Row]:
    """The rows for named images' measurements. Different protocols never share a row."""
    groups: dict[tuple[str, str], list[tuple[str, Measurement]]] = {}
    for image, measurement in measured:
        groups.setdefault((measurement.row, measurement.protocol), []).append((image, measurement))
    rows: dict[str, Row] = {}
    for (name, protocol), group in groups.items():
        rows[f"{name} {len(rows) + 1}" if name in rows else name] = _row(protocol, group)
    return rows


def _row(protocol: str, group: list[tuple[str, Measurement]]) -> Row:
    parts: dict[str, list[tuple[Total, float]]] = {}
    for _, measurement in group:
        for metric, total in measurement.tally.items():
            parts.setdefault(metric, []).append((total, measurement.weight))
    pooled = {metric: pool([total for total, _ in each]).value for metric, each in parts.items()}
    means = {metric: _mean(each) for metric, each in parts.items()}
    images = {
        image: {metric: total.value for metric, total in measurement.tally.items()}
        for image, measurement in group
    }
    averaging = group[0][1].averaging
    return Row(
        protocol, averaging, pooled if averaging is Averaging.POOLED else means, pooled, images
    )


def _mean(parts: list[tuple[Total, float]]) -> float:
    scored = [(total.value, weight) for total, weight in parts if total.terms]
    weights = sum(weight for _, weight in scored)
    return sum(value * weight for value, weight in scored) / weights if weights else math.nan


def formatted(metric: str, value: float) -> str:
    is_percentage = metric.startswith("bad-") or metric in ("D1", "WHDR", "coverage")
    return "-" if math.isnan(value) else f"{value:.2f}%" if is_percentage else f"{value:.3f}"
