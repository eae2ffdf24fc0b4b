"""The picture that shows whether a calibration is good."""

import cv2
import numpy as np

from playdepth.formats.images import shrunk
from playdepth.formats.plots import captioned, colorize, tile
from playdepth.geometry.arrays import Image
from playdepth.stereo.calibration.calibrate import Calibration
from playdepth.stereo.rectification.alignment import align

_PANEL_SIDE = 800
_RULED_LINES = 16


def draw_calibration(calibration: Calibration) -> Image:
    """Every corner over the raw views, and below them one rectified shot with ruled rows."""
    used, camera = calibration.used, calibration.rig.left
    raw = used[0].shot.read()
    colours = colorize(np.arange(len(used), dtype=np.float32)[None], (-1, len(used)))[0].tolist()
    top = []
    for side, image in zip(("left", "right"), raw, strict=True):
        panel = shrunk(image, _PANEL_SIDE) // 2
        for sighting, colour in zip(used, colours, strict=True):
            for x, y in getattr(sighting, side).pixels * panel.shape[1] / camera.width:
                cv2.circle(panel, (round(x), round(y)), 2, colour, cv2.FILLED, cv2.LINE_AA)
        top.append(captioned(panel, f"{side}: the corners of all shots should fill the image"))

    alignment = align(calibration.rig, camera.width, camera.height)
    bottom = []
    for image in alignment.apply(*raw):
        panel = shrunk(image, _PANEL_SIDE).copy()
        panel[:: max(1, len(panel) // _RULED_LINES)] = 0, 255, 90
        bottom.append(captioned(panel, "rectified: each line should cross the same points in both"))
    return tile(top + bottom, columns=2)
