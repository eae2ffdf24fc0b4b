"""Searching on a smaller copy of an image."""

import cv2
import numpy as np

from playdepth.geometry.arrays import Grey, Image, Matrix


def grey(image: Image) -> Grey:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)


def shrunk(image: Image | Grey, side: int) -> Image | Grey:
    """The image with no side longer than `side`."""
    height, width = image.shape[:2]
    if (factor := side / max(height, width)) >= 1:
        return image
    size = max(1, round(width * factor)), max(1, round(height * factor))
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)


def enlarged_pixels(pixels: Matrix, small: Grey, full: Image | Grey) -> Matrix:
    """Where (N, 2) pixels of `small` lie in the image that it was shrunk from."""
    return (pixels + 0.5) * np.divide(full.shape[1::-1], small.shape[1::-1]) - 0.5
