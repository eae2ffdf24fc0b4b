"""One generated pair at any size, for benchmarks that need ground truth."""

from functools import cache

import cv2

from playdepth import Sample
from playdepth.world.frames import render_frames
from playdepth.world.settings import Settings

SIZES = (1280, 720), (4096, 2304)
"""A usual frame, and one with ten times its pixels."""


@cache
def street(width, height):
    (frame,) = render_frames(Settings(1280, 720, mix={"street": 1}, hours=(12, 12)), range(1))
    left, right = (cv2.resize(view, (width, height)) for view in (frame.left, frame.right))
    depth, occluded = (
        cv2.resize(layer, (width, height), interpolation=cv2.INTER_NEAREST)
        for layer in (frame.depth, frame.occluded.view("u1"))
    )
    rig = frame.rig.resized(width, height)
    return Sample(
        left, right, depth, rig.disparity(depth), camera=rig.left, rig=rig, occluded=occluded > 0
    )


def size_headings(*columns):
    """For each size, its name and then `columns`."""
    return [each for width, height in SIZES for each in (f"{width}x{height}", *columns)]
