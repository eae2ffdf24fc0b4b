"""How far the numbers in a depth map can be trusted."""

from enum import StrEnum


class Kind(StrEnum):
    """What separates a depth map from true metres. Larger is farther in all of them."""

    METRIC = "metric"
    """Nothing: these are metres."""
    SCALE = "scale"
    """One unknown factor."""
    AFFINE_INVERSE = "affine-inverse"
    """An unknown scale and shift of 1 / depth."""
    AFFINE_LOG = "affine-log"
    """An unknown scale and shift of log depth."""
    ORDINAL = "ordinal"
    """Any increasing function: only the order holds."""
