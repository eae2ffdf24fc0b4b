"""What scripts save of `cv2.stereoCalibrate`'s results, in YAML, XML, JSON or npz.

Our own rig file is one of these, with the image size, the unit, the lens and a version added.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from playdepth.formats.calibration.fields import METRES, Fields
from playdepth.formats.calibration.readings import with_either_lens, without_unit
from playdepth.formats.calibration.syntax import parse_document
from playdepth.geometry import Camera, Rig
from playdepth.geometry.rig import rigid
from playdepth.geometry.rig_files import VERSION
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note

NAME = "OpenCV"
SIGNATURE = (
    r"""opencv-(nd-)?matrix|<opencv_storage|\b(M1|K1?|T)["']?[ \t]*:"""
    r"""|(?i:mtx|camera_?matrix|translation)\w{0,20}["']?[ \t]*:"""
)

# The stereo_calib sample's keys, and what scripts call them, in lower case with no punctuation.
# A camera's entries have its side before or after them.
_OF_A_CAMERA = {
    "M": "[mk]|cm|(cam(era)?|intrinsics?)?(mtx|mat|matrix)|intrinsics?",
    "D": "d|dc|dist(ortion)?(co?eff?(icient)?s?)?",
    "R": "r|rect(ification)?(matrix)?",
    "P": "p|proj(ection)?(mat|matrix)?",
    "xi": "xi",
}
_OF_THE_RIG = {
    "R": "r|rot(ation)?(mat|matrix|vector)?|rmat|om",
    "T": "t|trans(lation)?(vec|vector|mat|matrix)?|trns",
    "size": "(image|img|frame)?(size|shape)|resolution|dim",
    "image_width": "(image|img|frame)?width",
    "image_height": "(image|img|frame)?height",
    "unit": "units?",
}
_SIDES = "(cam(era)?)?(l|left|{})(cam(era)?)?", "(cam(era)?)?(r|right|{})(cam(era)?)?"
_GROUPS = "stereo|extrinsics?"
_UNITS = {
    "m": "met(er|re)s?",
    "cm": "centimet(er|re)s?",
    "mm": "millimet(er|re)s?",
    "in": "inch(es)?",
}

parse = parse_document


def build(files: list[Fields]) -> Rig:
    fields = _merged(files)
    if (version := fields.number("playdepth_rig_version", default=VERSION)) > VERSION:
        raise InputError(
            f"{fields.source} is a rig file of version {version:g}, and this release reads up to "
            f"{VERSION}. Upgrade playdepth."
        )
    for key, half in ("M1", "intrinsics"), ("T", "extrinsics"):
        if not fields.has(key):
            raise InputError(
                f"{fields.source} holds no {half} of a stereo camera ({key} is missing). Give both "
                "the intrinsics and the extrinsics file, with the keys M1, D1, M2, D2, R and T."
            )
    rig = _rig(fields)
    if fields.is_ours:
        return rig
    # Before R2022b, MATLAB multiplied row vectors, so all its matrices are transposed. People
    # notice that in a camera matrix, but a transposed rotation is still a rotation.
    turned = _with_transposed_rotation(rig)
    readings = [turned, rig] if _is_transposed(fields, "M1") else [rig, turned]
    if abs(turned.right_from_left - rig.right_from_left).max() < 1e-6:
        readings = [rig]
    if not fields.has("distortion_model", "xi1"):
        remedy = "Add 'distortion_model: pinhole' or 'distortion_model: fisheye' to the file."
        readings[0] = with_either_lens(readings[0], remedy)
    return replace(readings[0], alternatives=(*readings[0].alternatives, *readings[1:]))


def _rig(fields: Fields) -> Rig:
    size = (0, 0)
    if fields.has("image_width", "image_height"):
        size = fields.size("image_width", "image_height")
    elif fields.has("size"):  # perhaps an image's shape, with its channels
        size = Fields(fields.source, {"size": fields.numbers("size", count=(2, 3))[:2]}).size(
            "size"
        )
    turn = fields.numbers("R", count=(9, 3))
    unit = fields.word("unit", "unknown")
    unit = next((short for short, name in _UNITS.items() if re.fullmatch(name, unit)), unit)
    if unit not in (*METRES, "unknown"):
        raise fields.error(f"unit is {unit[:40]!r}, not one of {', '.join(METRES)} or unknown")
    shift = fields.numbers("T", count=3) * METRES.get(unit, 1)
    pose = rigid(fields.rotation("R") if turn.size == 9 else turn, shift)
    left, right = _camera(fields, 1, size), _camera(fields, 2, size)
    rig = Rig(left, right, pose, rectified_cameras=_rectified(fields, size))
    if unit in METRES:
        return rig
    return without_unit(rig, "The calibration names no unit", ", or add 'unit: m' (or mm)")


def _camera(fields: Fields, n: int, size: tuple[int, int]) -> Camera:
    matrix = fields.matrix(f"M{n}", shape=(3, 3))
    matrix = matrix.T if _is_transposed(fields, f"M{n}") else matrix
    if fields.has(f"xi{n}"):  # cv2.omnidir
        terms = fields.number(f"xi{n}"), *fields.numbers(f"D{n}", count=4).tolist()
        return fields.camera(matrix, size, terms, "mei")
    lens = fields.lens(f"distortion_model_{n}", default=fields.lens())
    return fields.camera(matrix, size, fields.distortion(f"D{n}", lens=lens), lens)


def _is_transposed(fields: Fields, key: str) -> bool:
    matrix = fields.matrix(key, shape=(3, 3))
    return bool(matrix[2, :2].all() and not matrix[:2, 2].any())


def _with_transposed_rotation(rig: Rig) -> Rig:
    pose = rigid(rig.right_from_left[:3, :3].T, rig.right_from_left[:3, 3])
    text = "The calibration's rotation was read transposed, as MATLAB writes it."
    return replace(rig, right_from_left=pose).noting(Note(text, "transposed"))


def _rectified(fields: Fields, size: tuple[int, int]) -> tuple[Camera, Camera] | None:
    if not all(fields.has(key) for key in ("R1", "R2", "P1", "P2")):
        return None
    left, right = (
        replace(
            fields.camera(fields.numbers(f"P{n}", count=(12, 9)).reshape(3, -1), size),
            rotation=fields.rotation(f"R{n}"),
        )
        for n in (1, 2)
    )
    return left, right


def _merged(files: list[Fields]) -> Fields:
    """All the files' entries, under the sample's keys."""
    source = " and ".join(fields.source for fields in files)
    flat = [dict(_flattened(fields.entries)) for fields in files]
    from_zero = any(_usual_key(key, 0) == "M1" and "0" in key for file in flat for key in file)
    renamed = [_renamed(file, 0 if from_zero else 1) for file in flat]
    # Files of one camera each name no side. Their order does.
    for n, file in enumerate((file for file in renamed if "M" in file and "M1" not in file), 1):
        file |= {f"{key}{n}": file[key] for key in ("M", "D", "xi") if key in file}
    entries: dict[str, Any] = {}
    for file in renamed:
        if repeated := {"M1", "T"} & file.keys() & entries.keys():
            raise InputError(f"{source} each hold {min(repeated)}. Give one calibration only.")
        entries |= file
    return Fields(source, entries)


def _renamed(entries: dict[str, Any], first: int) -> dict[str, Any]:
    renamed: dict[str, Any] = {}
    for key, value in entries.items():
        usual = _usual_key(key, first)
        is_coefficient = usual.startswith(("M", "P")) and isinstance(value, int | float)  # k1, p2
        if not is_coefficient and (usual == key or usual not in renamed):
            renamed[usual] = value
    return renamed


def _flattened(entries: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """With a section's name before its keys, so that `left: {K: ...}` gives left_K."""
    for key, value in entries.items():
        if not isinstance(value, Mapping) or "data" in value:
            yield str(key), value
        elif value.keys() == {"x", "y", "z"}:
            yield str(key), [value[axis] for axis in "xyz"]
        else:
            yield from ((f"{key}_{inner}", item) for inner, item in value.items())


def _usual_key(key: str, first: int) -> str:
    """The sample's name for a key. `first` is the number that the file gives its left camera."""
    bare = re.sub(r"[^a-z\d]", "", key.lower())
    for usual, words in _OF_THE_RIG.items():
        if re.fullmatch(f"({_GROUPS})?({words})", bare):
            return usual
    for usual, words in _OF_A_CAMERA.items():
        if re.fullmatch(words, bare):
            return usual
        for n, pattern in enumerate(_SIDES):
            side = pattern.format(first + n)
            if re.fullmatch(f"(intrinsics?)?(({words}){side}|{side}({words}))", bare):
                return f"{usual}{n + 1}"
    return key
