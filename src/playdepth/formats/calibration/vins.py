"""VINS-Fusion: a main file with the cameras' poses, which names a camodocal file for each."""

from pathlib import Path

from playdepth.formats.calibration.fields import Fields
from playdepth.formats.calibration.readings import Cameras
from playdepth.formats.calibration.syntax import parse_document
from playdepth.formats.documents import read_text
from playdepth.geometry import Camera
from playdepth.geometry.camera_names import CameraName
from playdepth.runtime.errors import InputError

NAME = "VINS-Fusion"
SIGNATURE = r"^[ \t]*(cam0_calib|projection_parameters)[ \t]*:"

# Our lens, and the keys of the intrinsics and of its parameters.
_MODELS = {
    "pinhole": ("pinhole", "fx fy cx cy", "k1 k2 p1 p2"),
    "pinhole_full": ("pinhole", "fx fy cx cy", "k1 k2 p1 p2 k3 k4 k5 k6"),
    "kannala_brandt": ("fisheye", "mu mv u0 v0", "k2 k3 k4 k5"),
    "mei": ("mei", "gamma1 gamma2 u0 v0", "xi k1 k2 p1 p2"),
}
_SECTIONS = "mirror_parameters", "distortion_parameters", "projection_parameters"

parse = parse_document


def build(files: list[Fields]) -> Cameras:
    mains = [fields for fields in files if fields.has("cam0_calib")]
    given = [fields for fields in files if not fields.has("cam0_calib")]
    if len(mains) != 1:
        raise InputError(
            f"{files[0].source}: VINS-Fusion keeps the cameras' poses in one main file, which has "
            "cam0_calib and body_T_cam0. Give that file."
        )
    main = mains[0]
    numbers = [n for n in (0, 1) if main.has(f"cam{n}_calib")]
    cameras = [_camera(_camera_file(main, n, given)) for n in numbers]
    poses = [main.transform(f"body_T_cam{n}") for n in numbers]
    return Cameras.mounted([CameraName(f"cam{n}", (str(n),)) for n in numbers], cameras, poses)


def _camera_file(main: Fields, n: int, given: list[Fields]) -> Fields:
    """One that was given, by its name or else its place; or the one beside the main file."""
    path = Path(main.source).parent / main.text(f"cam{n}_calib").lstrip("/")
    named = [fields for fields in given if Path(fields.source).name == path.name]
    if len(named) == 1 or len(given) == 2:
        return named[0] if len(named) == 1 else given[n]
    if not path.is_file():
        raise InputError(
            f"{main.source} names {path}, which is not there. Put it there, or give both cameras' "
            "files after the main one."
        )
    return parse_document(str(path), read_text(path))[0]


def _camera(fields: Fields) -> Camera:
    lens, intrinsics, parameters = fields.choice("model_type", _MODELS, "pinhole")
    sections = [fields.section(key).entries for key in _SECTIONS if fields.has(key)]
    numbers = Fields(fields.source, {k: v for section in sections for k, v in section.items()})
    size = fields.size("image_width", "image_height")
    return fields.camera(numbers.each(intrinsics), size, numbers.each(parameters), lens)
