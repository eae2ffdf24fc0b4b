"""Searching on a smaller copy of an image."""

import cv2
import numpy as np

from playdepth.geometry.arrays import Grey, Image, Matrix


def grey(image: Image) -> Grey:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)


def enlarged_pixels(pixels: Matrix, small: Grey, full: Image | Grey) -> Matrix:
    """Where (N, 2) pixels of `small` lie in the image that it was shrunk from."""
    return (pixels + 0.5) * np.divide(full.shape[1::-1], small.shape[1::-1]) - 0.5
