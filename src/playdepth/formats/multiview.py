"""Files that store a stereo pair as two pictures: MPO, and the spatial photo's HEIC."""

import io
from pathlib import Path
from typing import Any, NamedTuple

from playdepth.formats.heif import read_spatial_photo
from playdepth.formats.images import check_size, decode_picture, open_image
from playdepth.formats.samples import Picture, to_pictures
from playdepth.geometry import Camera, Rig
from playdepth.runtime.errors import InputError

_MP_ENTRIES = 0xB002


class StoredPair(NamedTuple):
    left: Picture
    right: Picture
    camera: Camera | None = None
    """The left view's, where the file gives it."""
    rig: Rig | None = None


def holds_two_views(path: Path) -> bool:
    """Whether a file says that it is a stereo pair. A side-by-side picture does not say so."""
    if path.suffix.lower() == ".jps":
        return True
    try:
        with open_image(path) as picture:
            if picture.format == "HEIF":
                return read_spatial_photo(path.read_bytes()) is not None
            return picture.format == "MPO" and len(_mpo_views(picture)) > 1
    except InputError:
        return False  # whoever reads it will say what is wrong


def read_stored_pair(path: Path) -> StoredPair | None:
    """None for a file of one picture."""
    if path.suffix.lower() == ".jps" or not holds_two_views(path):
        return None
    with open_image(path) as picture:
        return _spatial_pair(path) if picture.format == "HEIF" else _mpo_pair(path, picture)


def _mpo_pair(path: Path, picture: Any) -> StoredPair:
    """The outermost views."""
    views, samples = _mpo_views(picture), []
    for index in views[0], views[-1]:
        picture.seek(index)
        samples.append(decode_picture(path, picture))
    left, right = to_pictures(samples)
    return StoredPair(left, right)


def _mpo_views(picture: Any) -> list[int]:
    """Phones use the same container for previews and gain maps, which are no views."""
    shapes = {}
    for index, entry in enumerate(picture.mpinfo[_MP_ENTRIES]):
        if "Thumbnail" not in entry["Attribute"]["MPType"]:
            picture.seek(index)
            if not index or b"gainmap" not in picture.info.get("xmp", b"").lower().replace(
                b"-", b""
            ):
                shapes[index] = picture.size, picture.mode
    return [index for index, shape in shapes.items() if shape == next(iter(shapes.values()))]


def _spatial_pair(path: Path) -> StoredPair | None:
    import PIL.Image

    if (photo := read_spatial_photo(path.read_bytes())) is None:
        return None
    views = [
        PIL.Image.open(io.BytesIO(data), formats=["HEIF"]) for data in (photo.left, photo.right)
    ]
    for view in views:
        check_size(*view.size, path)
    if views[0].size != views[1].size:
        raise InputError(f"The two views in {path} differ in size. Export them at one size.")
    left, right = to_pictures([decode_picture(path, view) for view in views])
    camera, other = map(_heif_camera, views)
    turns = [view.info.get("heif", {}).get("camera_extrinsic_matrix_rot") for view in views]
    parallel = turns[0] == turns[1] or None in turns
    if camera is None or not photo.baseline or not parallel:
        return StoredPair(left, right, camera)
    ideal = Rig.parallel(camera, photo.baseline)
    rig = Rig(camera, other or camera, ideal.right_from_left, source=str(path))
    return StoredPair(left, right, camera, rig)


def _heif_camera(view: Any) -> Camera | None:
    matrix = view.info.get("heif", {}).get("camera_intrinsic_matrix")
    if not matrix or not matrix["focal_length_x"] > 0:
        return None
    # HEIF measures from the picture's corner, and a Camera from the first pixel's centre.
    cx, cy = matrix["principal_point_x"] - 0.5, matrix["principal_point_y"] - 0.5
    return Camera(matrix["focal_length_x"], matrix["focal_length_y"], cx, cy, *view.size)
