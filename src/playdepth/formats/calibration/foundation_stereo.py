"""FoundationStereo's K.txt: a rectified camera's matrix, and below it the baseline in metres."""

import re

from playdepth.formats.calibration.fields import Fields, one
from playdepth.geometry import Rig

NAME = "FoundationStereo"
SIGNATURE = r"\A[\s\[]*\d[-+.,;\[\]\deE\s]*\Z"


def parse(source: str, text: str) -> list[Fields]:
    *matrix, baseline = re.sub(r"#.*", "", text).strip().split("\n")
    if not matrix or len(baseline.split()) == 3:  # the matrix alone, on one line or on three
        matrix, baseline = [*matrix, baseline], ""
    # A comma parts the matrix's numbers. Decimal commas then give too many, which is an error.
    entries = {"the matrix": " ".join(matrix).replace(",", " "), "the baseline (line 2)": baseline}
    return [Fields(source, entries)]


def build(files: list[Fields]) -> Rig:
    fields = one(files)
    camera = fields.camera(fields.matrix("the matrix", shape=(3, 3)), (0, 0))
    if (baseline := fields.number("the baseline (line 2)")) <= 0:
        raise fields.error(f"the baseline is {baseline:g}, not a positive number of metres")
    return Rig.parallel(camera, baseline)
