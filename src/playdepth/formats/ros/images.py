"""The samples of sensor_msgs' Image and CompressedImage, by the names in its image_encodings."""

import io
import re
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.formats.images import check_size
from playdepth.formats.ros.serialisation import Message
from playdepth.runtime.errors import InputError

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"

# Samples a pixel, and OpenCV's way to RGB. ROS names a mosaic by its first four pixels.
_LAYOUTS: dict[str, tuple[int, int | None]] = {
    "mono": (1, None),
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGBRG2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGRBG2RGB),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "nv12": (1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": (1, cv2.COLOR_YUV2RGB_NV21),
}
_SYNONYMS = {
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
    "8uc1": "mono8",
    "8uc3": "bgr8",
    "8uc4": "bgra8",
    "16uc1": "mono16",
    "16uc3": "bgr16",
    "16uc4": "bgra16",
}


def image_samples(content: Message, name: str) -> NDArray[Any]:
    """(H, W) grey or (H, W, 3) RGB, of 8 or 16 bits. `name` is for errors."""
    return _decompressed(content, name) if hasattr(content, "format") else _raw(content, name)


def _raw(image: Message, name: str) -> NDArray[Any]:
    encoding = _SYNONYMS.get(image.encoding.lower(), image.encoding.lower())
    layout = re.sub(r"(8|16)$", "", encoding)
    if layout not in _LAYOUTS:
        raise InputError(
            f"{name} has the encoding {image.encoding!r}. Give a camera's images: mono, RGB, BGR, "
            "Bayer or YUV."
        )
    check_size(image.width, image.height, name)
    channels, conversion = _LAYOUTS[layout]
    sample = np.dtype((">u2" if image.is_bigendian else "<u2") if "16" in encoding else "u1")
    rows, step = image.height, image.step
    row_bytes = image.width * channels * sample.itemsize
    if layout.startswith("nv"):  # the colours follow, in half as many rows
        rows += rows // 2
        step = len(image.data) // rows
    odd = (image.width % 2 and channels == 2) or (rows > image.height and (step | image.height) % 2)
    if step < row_bytes or len(image.data) < rows * step or odd:
        raise InputError(
            f"{name} is not what it says: {len(image.data)} bytes with a step of {image.step} "
            f"are no {image.width}x{image.height} {image.encoding} image. Mend its driver."
        )
    values = image.data[: rows * step].reshape(rows, step)[:, :row_bytes]
    values = values.view(sample).astype(sample.newbyteorder("="))
    values = values if channels == 1 else values.reshape(rows, image.width, channels)
    return values if conversion is None else cv2.cvtColor(values, conversion)


def _decompressed(image: Message, name: str) -> NDArray[Any]:
    """compressed_image_transport's `format` reads "bayer_rggb8; png compressed", for example."""
    import PIL.Image

    try:
        with PIL.Image.open(io.BytesIO(image.data), formats=("JPEG", "PNG", "TIFF")) as picture:
            size = picture.size
    except OSError, PIL.Image.DecompressionBombError:
        raise InputError(
            f"{name} holds no JPEG, PNG or TIFF (its format is {image.format!r}). "
            "Record the camera's images raw, or in one of those."
        ) from None
    check_size(*size, name)
    values = cv2.imdecode(image.data, cv2.IMREAD_UNCHANGED)
    if values is None:
        raise InputError(f"{name} holds a damaged image. Copy or record it again.")
    if values.ndim == 3:
        return values[..., :3] if "compressed rgb" in image.format else values[..., 2::-1]
    mosaic = _LAYOUTS.get(image.format[:10]) if image.format.startswith("bayer") else None
    return cv2.cvtColor(values, mosaic[1]) if mosaic else values
