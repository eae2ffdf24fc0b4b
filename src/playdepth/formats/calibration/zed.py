"""A ZED camera's factory file, SN<serial>.conf: one rig for each video mode, in millimetres."""

import configparser
from dataclasses import replace

import numpy as np

from playdepth.formats.calibration.fields import Fields, one
from playdepth.geometry import Camera, Rig
from playdepth.geometry.rig import rigid
from playdepth.runtime.errors import InputError

NAME = "ZED"
SIGNATURE = r"^[ \t]*\[(LEFT|RIGHT)_CAM_\w+\]"

_SIZES = {
    "HD": (1280, 720),
    "FHD": (1920, 1080),
    "2K": (2208, 1242),
    "VGA": (672, 376),
    "FHD1200": (1920, 1200),
    "SVGA": (960, 600),
}


def parse(source: str, text: str) -> list[Fields]:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        # Unindented, because the parser joins an indented line to the value above it.
        parser.read_file((" ".join(line.split()) for line in text.splitlines()), source)
    except configparser.Error as error:
        problem = " ".join(error.message.split())[:200]
        raise InputError(f"{source} is not a valid ZED file: {problem}. Mend it.") from error
    return [Fields(source, {name: dict(parser[name]) for name in parser.sections()})]


def build(files: list[Fields]) -> Rig:
    fields = one(files)
    rigs = [_rig(fields, mode) for mode in _SIZES if fields.has(f"LEFT_CAM_{mode}")]
    if not rigs:
        raise fields.error(f"it has none of the video modes {', '.join(_SIZES)}")
    return replace(rigs[0], modes=tuple(rigs[1:]))


def _rig(fields: Fields, mode: str) -> Rig:
    stereo = fields.section("STEREO")

    def optional(name: str) -> float:
        return stereo.number(f"{name}_{mode.lower()}", name, default=0)

    turn = np.array([optional("rx"), stereo.number(f"cv_{mode.lower()}", "cv"), optional("rz")])
    millimetres = np.array([-stereo.number("baseline"), optional("ty"), optional("tz")])
    left, right = (_camera(fields, side, mode) for side in ("LEFT", "RIGHT"))
    return Rig(left, right, rigid(turn, millimetres / 1000))


def _camera(fields: Fields, side: str, mode: str) -> Camera:
    section = fields.section(f"{side}_CAM_{mode}")
    intrinsics = section.each("fx fy cx cy")
    # Newer files add a finer lens model that serves every mode.
    lens = fields.section(f"{side}_DISTO") if fields.has(f"{side}_DISTO") else section
    fisheye = lens.has("k4") and not lens.has("p1", "k5")
    distortion = lens.each("k1 k2 k3 k4" if fisheye else "k1 k2 p1 p2 k3 k4 k5 k6", default=0)
    return section.camera(intrinsics, _SIZES[mode], distortion, "fisheye" if fisheye else "pinhole")
