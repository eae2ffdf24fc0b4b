"""Coloured points as PCL lays them out, in its PCD files and in ROS's PointCloud2 alike."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Map
from playdepth.geometry.surface import PointCloud
from playdepth.runtime.atomic import replacing

FIELDS = "x", "y", "z", "rgb"


def xyzrgb(points: Map, colors: NDArray[np.uint8]) -> Map:
    """(h, w, 4) floats from two (h, w, 3) arrays. The last one's bytes are B, G, R and 255."""
    import cv2

    records = np.empty((*points.shape[:2], 4), np.float32)
    if records.size:
        packed = cv2.cvtColor(colors, cv2.COLOR_RGB2BGRA).view(np.float32)
        cv2.mixChannels([points, packed], [records], [0, 0, 1, 1, 2, 2, 3, 3])
    return records


def write_pcd(path: Path, cloud: PointCloud) -> None:
    """Binary PCD 0.7, in the camera's axes."""
    lines = [
        "VERSION 0.7",
        f"FIELDS {' '.join(FIELDS)}",
        "SIZE 4 4 4 4",
        "TYPE F F F F",
        "COUNT 1 1 1 1",
        f"WIDTH {len(cloud)}",
        "HEIGHT 1",
        "VIEWPOINT 0 0 0 1 0 0 0",
        f"POINTS {len(cloud)}",
        "DATA binary\n",
    ]
    with replacing(path) as draft, draft.open("wb") as file:
        file.write("\n".join(lines).encode())
        xyzrgb(cloud.points[None], cloud.colors[None]).tofile(file)
