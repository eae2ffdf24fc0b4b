"""Metres from a calibrated stereo camera.

python examples/stereo_camera_to_metres.py RIG_FILE LEFT_IMAGE RIGHT_IMAGE
"""

import sys

import numpy as np

import playdepth


def main(rig_file: str, left: str, right: str) -> None:
    result = playdepth.predict(left, right, rig=playdepth.read_rig(rig_file))
    for note in result.notes:
        print(f"note: {note}")
    if result.kind != playdepth.Kind.METRIC:
        sys.exit("This calibration has no unit, so its depth is not in metres.")

    height, width = result.depth.shape
    ahead = np.s_[height // 3 : 2 * height // 3, width // 3 : 2 * width // 3]
    depths = result.depth[ahead][result.trusted()[ahead]]
    if not depths.size:
        sys.exit("Nothing straight ahead has enough texture to measure.")
    print(f"Straight ahead: {np.median(depths):.2f} m")
    result.save("scene.ply")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
