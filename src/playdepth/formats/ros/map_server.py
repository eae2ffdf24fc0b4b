"""An occupancy grid as `map_server` reads it: a grey image, and a YAML file that names it."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from playdepth.runtime.atomic import replacing

_FREE, _UNKNOWN, _OCCUPIED = 254, 205, 0
# Nav2's usual 0.25 would read the grey of unknown cells as free.
_FREE_THRESHOLD = 0.196


def write_map_image(path: Path, cells: NDArray[np.int8]) -> None:
    """A PGM of an OccupancyGrid's cells. Its first row, the one of least y, is at the bottom."""
    greys = np.select([cells < 0, cells == 0], [_UNKNOWN, _FREE], _OCCUPIED).astype(np.uint8)
    height, width = cells.shape
    with replacing(path) as draft:
        draft.write_bytes(b"P5\n%d %d\n255\n" % (width, height) + greys[::-1].tobytes())


def write_map_yaml(path: Path, resolution: float, origin: tuple[float, float]) -> None:
    """For the image that has the same name."""
    lines = [
        _image_line(path.name),
        "mode: trinary",
        f"resolution: {resolution:.6f}",
        f"origin: [{origin[0]:.6f}, {origin[1]:.6f}, 0.0]",
        "negate: 0",
        "occupied_thresh: 0.65",
        f"free_thresh: {_FREE_THRESHOLD}",
    ]
    with replacing(path) as draft:
        draft.write_text("\n".join(lines) + "\n", encoding="utf-8")


def prepare_for_name(path: Path, name: str) -> None:
    """Keep a YAML file with its image, when it is about to be called `name`."""
    _, rest = path.read_text(encoding="utf-8").split("\n", 1)
    path.write_text(f"{_image_line(name)}\n{rest}", encoding="utf-8")


def _image_line(yaml_name: str) -> str:
    image = Path(yaml_name).with_suffix(".pgm").name
    return f"image: {json.dumps(image, ensure_ascii=False)}"  # JSON's strings are YAML's too
