"""One street pair's estimates and errors, side by side for every model."""

from pathlib import Path

import numpy as np

from playdepth.formats.images import read_image, shrunk, write_image
from playdepth.formats.plots import captioned, tile


def write_street_sheet(errors: Path, path: Path) -> None:
    """`errors` holds a folder of `evaluate`'s error images for each model."""
    columns = {}
    for folder in sorted(errors.iterdir()):
        inputs, results = np.hsplit(read_image(min(folder.glob("*.png")))[:-50], 2)
        columns.setdefault("image, truth", inputs)
        columns[folder.name] = results
    panels = [captioned(shrunk(column, 400), name) for name, column in columns.items()]
    write_image(path, tile(panels, columns=len(panels)))
