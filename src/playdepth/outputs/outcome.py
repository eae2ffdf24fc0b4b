"""What became of one item."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from playdepth.runtime.notes import Note
from playdepth.runtime.ownership import Published
from playdepth.sources.items import Item


@dataclass(frozen=True)
class Outcome:
    item: Item
    outputs: list[Path] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    """The fields of `info.json`."""
    error: str | None = None
    skipped: bool = False
    """An earlier run had done it."""

    @classmethod
    def of(cls, item: Item, published: Published, *, skipped: bool = False) -> Outcome:
        facts = noting_the_name(published, item.name.name)
        return cls(item, published.paths, facts, skipped=skipped)

    def as_dict(self) -> dict[str, Any]:
        """`status` is the result's own, unless this run made none."""
        status: dict[str, Any] = {"status": "failed"} if self.error else {}
        if self.skipped:
            status = {"status": "skipped", "earlier_status": self.facts["status"]}
        return {
            "inputs": [str(address) for address in self.item.addresses],
            "error": self.error,
            "outputs": [str(path) for path in self.outputs],
            **self.facts,
            **status,
        }


def noting_the_name(published: Published, wanted: str) -> dict[str, Any]:
    """The facts, with a note if the outputs had to take another name."""
    if published.name == wanted:
        return published.facts
    text = f"Other files have the name {wanted}, so these outputs are named {published.name}."
    note = Note(text, "renamed", name=published.name)
    return published.facts | {"notes": [*published.facts["notes"], note.as_dict()]}
