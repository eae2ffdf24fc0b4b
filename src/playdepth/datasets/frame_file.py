"""One sample as one ZIP file, whose layers can be read separately."""

import json
import zipfile
import zlib
from compression import zstd
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.core.sample import Sample
from playdepth.datasets import packing
from playdepth.datasets.dataset import LAYERS, Layers
from playdepth.formats.maps import NPY_DAMAGE
from playdepth.geometry import Camera, Kind, Rig
from playdepth.runtime.errors import InputError

Colour = Literal["lossless", "jpeg"]

_FACTS = "frame.json"
_PACKED = ".npy.zst"
_IMAGES = ("left", "right")
_DEPTHS = ("depth", "right_depth")
_FLOWS = ("flow", "backward_flow")
_MASKS = ("occluded", "flow_occluded", "backward_flow_occluded")
_CHANNELS = dict.fromkeys((*_IMAGES, "normals"), (3,)) | dict.fromkeys(_FLOWS, (2,))
_INTEGERS = {**dict.fromkeys((*_MASKS, "classes"), np.uint8), "instances": np.uint16}
_JPEG = (
    *(cv2.IMWRITE_JPEG_QUALITY, 95),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, zstd.ZstdError, cv2.error, OSError, *NPY_DAMAGE),
    *(ArithmeticError, AttributeError, LookupError, RuntimeError),  # from a mangled frame.json
)


def write_frame(path: Path, sample: Sample, colour: Colour = "lossless") -> None:
    """Write a sample. The same sample always gives the same bytes."""
    facts = sample_facts(sample)
    members = {}
    for layer, array in _arrays(sample).items():
        if layer in _IMAGES and colour == "jpeg":
            bgr = cv2.cvtColor(array, cv2.COLOR_RGB2BGR)
            members[f"{layer}.jpg"] = cv2.imencode(".jpg", bgr, _JPEG)[1].tobytes()
            continue
        if layer in _DEPTHS:
            array, facts[f"{layer}_range"] = packing.encode_depth(array)
        elif layer == "normals":
            array = packing.encode_normals(array)
        elif layer in _FLOWS:
            array = packing.encode_flow(array)
        elif layer == "disparity":
            array = array.astype(np.float32).view(np.uint32)
        members[layer + _PACKED] = packing.pack(array)
    facts["files"] = list(members)  # ZIP's own list of names has no checksum
    members[_FACTS] = json.dumps(facts, default=plain).encode()
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)


def read_frame(path: str | Path, layers: Layers = LAYERS) -> Sample:
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive, {"left", *layers})
    except _DAMAGE as error:
        raise InputError(
            f"Cannot read the frame {path} ({error!s:.100}). Delete it, or restore it from a copy."
        ) from error


def plain(value: Any) -> Any:
    """The JSON form of a NumPy value or a path."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"A {type(value).__name__} cannot be stored as JSON")


def _arrays(sample: Sample) -> dict[str, NDArray]:
    """The layers to store, checked so that none can wrap or be misread."""
    arrays = {name: getattr(sample, name) for name in ("left", *sorted(LAYERS))}
    arrays = {name: array for name, array in arrays.items() if array is not None}
    if sample.depth is not None and sample.rig is not None:
        arrays.pop("disparity", None)
    _check_shapes(arrays)
    for name, array in arrays.items():
        if name in _INTEGERS:
            arrays[name] = array.astype(_INTEGERS[name], copy=False)
            if array is not arrays[name] and not np.array_equal(array, arrays[name]):
                raise InputError(f"The sample's {name} do not fit in {arrays[name].dtype}.")
    return arrays


def _check_shapes(arrays: dict[str, NDArray]) -> None:
    for name, array in arrays.items():
        shape = (*arrays["left"].shape[:2], *_CHANNELS.get(name, ()))
        if array.shape != shape or not array.size:
            raise InputError(f"The sample's {name} has shape {array.shape}; expected {shape}.")
        if name in _IMAGES and array.dtype != np.uint8:
            raise InputError(f"The sample's {name} is {array.dtype}; expected uint8 RGB.")


def sample_facts(sample: Sample) -> dict[str, Any]:
    """All that a sample holds beside its arrays, for JSON with `plain`."""
    camera = sample.camera or (sample.rig and sample.rig.left)
    return {
        "kind": sample.kind,
        "scene": sample.scene,
        "view": sample.view,
        "camera": camera and _camera_facts(camera),
        "rig": sample.rig and _rig_facts(sample.rig),
        "pose": sample.pose,
        "time": sample.time,
        "meta": sample.meta,
    }


def sample_fields(facts: dict[str, Any]) -> dict[str, Any]:
    """The keywords of `Sample` that `sample_facts` stands for."""
    return {
        "kind": Kind(facts["kind"]),
        "scene": facts["scene"],
        "view": facts["view"],
        "camera": facts["camera"] and _camera(facts["camera"]),
        "rig": facts["rig"] and _rig(facts["rig"]),
        "pose": facts["pose"] and np.array(facts["pose"], float),
        "time": facts.get("time"),  # version 1 has none
        "meta": facts["meta"],
    }


def _camera_facts(camera: Camera) -> dict[str, Any]:
    keys = ("fx", "fy", "cx", "cy", "width", "height", "distortion", "lens", "rotation")
    return {key: getattr(camera, key) for key in keys}


def _rig_facts(rig: Rig) -> dict[str, Any]:
    cameras = {"left": _camera_facts(rig.left), "right": _camera_facts(rig.right)}
    return cameras | {"right_from_left": rig.right_from_left, "metric": rig.metric}


def _camera(facts: dict[str, Any]) -> Camera:
    typed: dict[str, Any] = {
        "distortion": tuple(facts["distortion"]),
        "rotation": np.array(facts["rotation"]),
    }
    return Camera(**facts | typed)


def _rig(facts: dict[str, Any]) -> Rig:
    left, right = _camera(facts["left"]), _camera(facts["right"])
    return Rig(left, right, np.array(facts["right_from_left"], float), facts["metric"])


def _read(archive: zipfile.ZipFile, layers: set[str]) -> Sample:
    if any(member.file_size > packing.MAX_LAYER_BYTES for member in archive.infolist()):
        raise ValueError("a layer is above 1 GiB")
    facts = json.loads(archive.read(_FACTS))
    fields = sample_fields(facts)
    rig = fields["rig"]
    members = {name.partition(".")[0]: name for name in facts.get("files") or archive.namelist()}
    derive = "disparity" in layers and rig and "disparity" not in members and "depth" in members
    if derive:
        layers.add("depth")
    arrays: dict[str, Any] = {
        layer: _decode(members[layer], archive.read(members[layer]), facts)
        for layer in layers & members.keys()
    }
    _check_shapes(arrays)
    if derive:
        arrays["disparity"] = rig.disparity(arrays["depth"])
    return Sample(**arrays, **fields)


def _decode(member: str, data: bytes, facts: dict[str, Any]) -> NDArray:
    layer, _, encoding = member.partition(".")
    if encoding == "jpg":
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)
        if image is None:
            raise ValueError(f"{member} is not a JPEG image")
        return image
    array = packing.unpack(data)
    if layer in _DEPTHS:
        return packing.decode_depth(array, *facts[f"{layer}_range"])
    if layer == "normals":
        return packing.decode_normals(array)
    if layer in _FLOWS:
        return packing.decode_flow(array)
    if layer == "disparity":
        return array.view(np.float32)
    return array.astype(bool) if layer in _MASKS else array
