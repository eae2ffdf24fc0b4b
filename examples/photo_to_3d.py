"""From one photo to a mesh and a point cloud in metres, using one length that you know.

With no arguments it uses a photo of a motorcycle that comes with scikit-image.
"""

import argparse
from pathlib import Path

import numpy as np

import playdepth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", type=Path)
    parser.add_argument("--length", nargs=5, type=float, metavar=("X1", "Y1", "X2", "Y2", "METRES"))
    parser.add_argument("--fov", type=float, help="horizontal, in degrees; by default from EXIF")
    parser.add_argument("--model", default="dino")
    options = parser.parse_args()
    if options.photo is None:
        options.photo, options.fov, options.length = (
            sample_photo(),
            41.0,
            (200, 320, 600, 380, 0.96),
        )

    result = playdepth.load(options.model).predict(options.photo, fov=options.fov)
    if options.length:
        x1, y1, x2, y2, metres = options.length
        result = result.with_length((x1, y1), (x2, y2), metres)

    cloud = result.points()
    unit = "m" if cloud.kind == playdepth.Kind.METRIC else "units"
    print(f"{len(cloud):,} points, half of them within {np.median(cloud.points[:, 2]):.1f} {unit}")
    for note in (*result.notes, *cloud.notes):
        print("note:", note)
    layers = "preview.png", "inverse.png", "mesh.glb", "points.ply"
    for path in result.save("example-out", *layers, stem=options.photo.stem):
        print("wrote", path)


def sample_photo() -> Path:
    """Middlebury's Motorcycle (Scharstein et al., GCPR 2014), whose hubs are 0.96 m apart."""
    from PIL import Image
    from skimage.data import stereo_motorcycle

    path = Path("motorcycle.png")
    if not path.exists():
        Image.fromarray(stereo_motorcycle()[0]).save(path)
    return path


if __name__ == "__main__":
    main()
