"""Pairs whose disparity is known exactly."""

import cv2
import numpy as np


def texture(height, width, seed=0):
    """Grey RGB with detail at several scales."""
    rng = np.random.default_rng(seed)
    layers = (rng.normal(size=(height // step + 2, width // step + 2)) for step in (1, 3, 9))
    total = sum(
        cv2.resize(layer, (width, height), interpolation=cv2.INTER_CUBIC) for layer in layers
    )
    return (128 + 28 * total).clip(0, 255).astype(np.uint8)[..., None].repeat(3, 2)


def shifted(height, width, disparity, seed=0):
    """A flat wall at any disparity, fractions included."""
    border = int(abs(disparity)) + 4
    wall = texture(height, width + 2 * border, seed)
    move = np.float32([[1, 0, -border - disparity], [0, 1, 0]])
    right = cv2.warpAffine(wall, move, (width, height), flags=cv2.INTER_CUBIC)
    return wall[:, border : border + width].copy(), right


def with_card(height, width, wall, card, box, seed=0):
    """A card in front of a wall, and the left view's disparity. `box` is (top, left, side)."""
    left, right = shifted(height, width, wall, seed)
    top, start, side = box
    face = texture(side, side, seed + 1)
    left[top : top + side, start : start + side] = face
    right[top : top + side, start - card : start - card + side] = face
    truth = np.full((height, width), wall, np.float32)
    truth[top : top + side, start : start + side] = card
    return left, right, truth
