"""Middlebury's and ETH3D's calib.txt: a rectified rig, with its baseline in millimetres."""

from pathlib import Path

from playdepth.formats.calibration.fields import Fields, one
from playdepth.formats.documents import read_text
from playdepth.geometry import Rig

NAME = "Middlebury"
SIGNATURE = r"^[ \t]*cam0[ \t]*="


def parse(source: str, text: str) -> list[Fields]:
    return [Fields.from_lines(source, text, "=")]


def read_fields(path: Path) -> Fields:
    """Every entry, for those that are not about the rig: `read_fields(path).number("ndisp")`."""
    return parse(str(path), read_text(path))[0]


def build(files: list[Fields]) -> Rig:
    fields = one(files)
    size = fields.size("width", "height") if fields.has("width", "height") else (0, 0)
    left = fields.camera(fields.matrix("cam0", shape=(3, 3)), size)
    if fields.has("doffs"):
        doffs = fields.number("doffs")
    else:
        doffs = fields.camera(fields.matrix("cam1", shape=(3, 3)), size).cx - left.cx
    if (baseline := fields.number("baseline")) <= 0:
        raise fields.error(f"baseline is {baseline:g}, not a positive number of millimetres")
    return Rig.parallel(left, baseline / 1000, doffs=doffs)
