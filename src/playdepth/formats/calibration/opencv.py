"""OpenCV's FileStorage (YAML, XML or JSON) with the keys of its stereo_calib sample.

Our own rig file is one of these, with the image size, the unit and a version added.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from playdepth.formats.calibration.fields import Fields
from playdepth.formats.documents import parse_yaml
from playdepth.geometry import Camera, Rig
from playdepth.geometry.arrays import Matrix
from playdepth.geometry.rig import rigid
from playdepth.runtime.atomic import replacing
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note

SIGNATURE = r"""opencv-matrix|<opencv_storage|\b(M1|K1|T)["']?[ \t]*:"""

VERSION = 1
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}

# The sample's names come first, then those of the stereoCalibrate function and of common scripts.
_MATRIX = "M{n}", "K{n}", "cameraMatrix{n}", "cameraMatrix{s}", "K_{side}", "camera_matrix_{side}"
_DISTORTION = "D{n}", "distCoeffs{n}", "distCoeffs{s}", "dist{s}", "D_{side}", "dist_coeffs_{side}"
_SIDES = {"n": 1, "s": "L", "side": "left"}, {"n": 2, "s": "R", "side": "right"}


def parse(source: str, text: str) -> list[Fields]:
    if not text.lstrip().startswith("<"):
        return [Fields(source, parse_yaml(text, source))]
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{source} is not valid XML: {error}. Mend it there.") from error
    return [Fields.from_pairs(source, ((n.tag, n.findtext("data", n.text)) for n in root))]


def build(files: list[Fields]) -> Rig:
    fields = _merged(files)
    if (version := fields.number("playdepth_rig_version", default=VERSION)) > VERSION:
        raise InputError(
            f"{fields.source} is a rig file of version {version:g}, and this release reads up to "
            f"{VERSION}. Upgrade playdepth."
        )
    matrices = [[key.format(**side) for key in _MATRIX] for side in _SIDES]
    for keys, half in (matrices[0], "intrinsics"), (["T"], "extrinsics"):
        if not fields.has(*keys):
            raise InputError(
                f"{fields.source} holds no {half} of a stereo camera ({keys[0]} is missing). "
                "Give both the intrinsics and the extrinsics file."
            )
    size = _size(fields)
    left, right = (
        fields.camera(
            fields.matrix(*keys, shape=(3, 3)),
            size,
            fields.distortion(*(key.format(**side) for key in _DISTORTION)),
            fields.lens(),
        )
        for keys, side in zip(matrices, _SIDES, strict=True)
    )
    turn = fields.numbers("R", count=(9, 3))
    unit = fields.word("unit", "unknown")
    if unit not in (*METRES, "unknown"):
        raise fields.error(f"unit is {unit[:40]!r}, not one of {', '.join(METRES)} or unknown")
    shift = fields.numbers("T", count=3) * METRES.get(unit, 1)
    pose = rigid(fields.rotation("R") if turn.size == 9 else turn, shift)
    rig = Rig(left, right, pose, unit in METRES, rectified_cameras=_rectified(fields, size))
    if rig.metric:
        return rig
    text = (
        f"The calibration names no unit, so depth is not in metres but in the unit in which the "
        f"baseline is {rig.baseline:.4g}. Give --baseline in metres, or add 'unit: m' (or mm)."
    )
    return rig.noting(Note(text, "no-unit", baseline=rig.baseline))


def write_rig(path: Path, rig: Rig) -> None:
    """Write YAML that `read_rig` and OpenCV's FileStorage both read."""
    lines = [
        "%YAML:1.0",
        "---",
        f"playdepth_rig_version: {VERSION}",
        f"image_width: {rig.left.width}",
        f"image_height: {rig.left.height}",
        f"unit: {'m' if rig.metric else 'unknown'}",
        f"distortion_model: {rig.left.lens}",
    ]
    for key, matrix in _matrices(rig).items():
        rows = ",\n           ".join(", ".join(f"{n:.16e}" for n in row) for row in matrix)
        lines += [f"{key}: !!opencv-matrix", f"   rows: {len(matrix)}", f"   cols: {len(matrix.T)}"]
        lines += ["   dt: d", f"   data: [ {rows} ]"]
    with replacing(path) as draft:
        draft.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _matrices(rig: Rig) -> dict[str, Matrix]:
    matrices = {}
    for n, camera in enumerate((rig.left, rig.right), start=1):
        matrices[f"M{n}"] = camera.matrix
        matrices[f"D{n}"] = np.array([camera.distortion or (0.0,) * 5])
    matrices["R"], matrices["T"] = rig.right_from_left[:3, :3], rig.right_from_left[:3, 3:]
    if rig.rectified_cameras:
        left, right = rig.rectified_cameras
        shift = float((right.rotation @ matrices["T"])[0, 0])
        matrices["R1"], matrices["R2"] = left.rotation, right.rotation
        matrices["P1"] = np.column_stack([left.matrix, (0, 0, 0)])
        matrices["P2"] = np.column_stack([right.matrix, (right.fx * shift, 0, 0)])
        matrices["Q"] = np.array(
            [
                [1, 0, 0, -left.cx],
                [0, 1, 0, -left.cy],
                [0, 0, 0, left.fx],
                [0, 0, -1 / shift, (left.cx - right.cx) / shift],
            ]
        )
    return matrices


def _merged(files: list[Fields]) -> Fields:
    source = " and ".join(fields.source for fields in files)
    entries: dict[str, Any] = {}
    for fields in files:
        if repeated := [key for key in ("M1", "K1", "T") if key in entries and fields.has(key)]:
            raise InputError(f"{source} each hold {repeated[0]}. Give one calibration only.")
        entries.update(fields.entries)
    return Fields(source, entries)


def _size(fields: Fields) -> tuple[int, int]:
    for keys in (
        ("image_width", "image_height"),
        ("width", "height"),
        ("imageSize",),
        ("image_size",),
    ):
        if fields.has(*keys):
            return fields.size(*keys)
    return 0, 0


def _rectified(fields: Fields, size: tuple[int, int]) -> tuple[Camera, Camera] | None:
    if not all(fields.has(key) for key in ("R1", "R2", "P1", "P2")):
        return None
    left, right = (
        replace(
            fields.camera(fields.matrix(f"P{n}", shape=(3, 4)), size),
            rotation=fields.rotation(f"R{n}"),
        )
        for n in (1, 2)
    )
    return left, right
