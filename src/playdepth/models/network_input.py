"""Images as networks take them, the same in training and at inference."""

import cv2
import numpy as np

from playdepth.geometry.arrays import Image, Map

RGB = "rgb/1"
"""What a model card calls `planes(fit_image(...))`. A change to their values is a new version."""


def fit_image(image: Image, size: tuple[int, int]) -> Image:
    """The image at `size` (width, height), without aliasing."""
    # Averaging is slow at odd ratios, and bilinear is enough for the last factor under two.
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        even = image[: image.shape[0] // 2 * 2, : image.shape[1] // 2 * 2]
        image = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    far_off = image.shape[1] >= 2 * size[0] or image.shape[0] >= 2 * size[1]
    method = cv2.INTER_AREA if far_off else cv2.INTER_LINEAR
    return cv2.resize(image, size, interpolation=method)


def planes(image: Image) -> Map:
    """(H, W, 3) uint8 to (1, 3, H, W) in [0, 1]."""
    return np.ascontiguousarray(image.transpose(2, 0, 1)[None], np.float32) / np.float32(255)
