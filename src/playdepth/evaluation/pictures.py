"""Error images: the input, the estimate, the truth, and where they differ."""

import numpy as np

from playdepth.formats import plots
from playdepth.geometry.arrays import Image, Map

_DISPARITY_SPAN = (0.0, 4.0)
_RELATIVE_SPAN = (0.0, 0.5)


def disparity_picture(image: Image, estimate: Map, truth: Map) -> Image:
    error = np.where(np.isfinite(estimate), np.abs(estimate - truth), np.inf + 0 * truth)
    return _sheet(image, estimate, truth, error, _DISPARITY_SPAN, "error, px")


def depth_picture(image: Image, estimate: Map, truth: Map) -> Image:
    error: Map = np.divide(np.abs(estimate - truth), truth)
    near_estimate, near_truth = plots.inverse_depth(estimate), plots.inverse_depth(truth)
    return _sheet(image, near_estimate, near_truth, error, _RELATIVE_SPAN, "relative error")


def _sheet(
    image: Image, estimate: Map, truth: Map, error: Map, span: tuple[float, float], title: str
) -> Image:
    shared = plots.value_range(truth)
    panels = {
        "image": image,
        "estimate": plots.colorize(estimate, shared),
        "truth (black: not scored)": plots.colorize(truth, shared),
        title: plots.colorize(error, span, palette="viridis"),
    }
    sheet = plots.tile([plots.captioned(each, name) for name, each in panels.items()], columns=2)
    return np.vstack([sheet, plots.colour_bar(sheet.shape[1], span, title, palette="viridis")])
