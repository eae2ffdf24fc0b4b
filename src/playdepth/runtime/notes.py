"""Remarks that travel with a result."""

from typing import Any, Self


class Note(str):
    """What was noticed or corrected: a sentence for people; `code` and `facts` for programs."""

    code: str
    facts: dict[str, Any]

    def __new__(cls, text: str, code: str = "note", **facts: Any) -> Self:
        note = super().__new__(cls, text)
        note.code, note.facts = code, facts
        return note

    def as_dict(self) -> dict[str, Any]:
        return {"code": self.code, "text": str(self), **self.facts}
