"""What is trained. Each arm differs from its baseline in one thing."""

from pathlib import Path
from typing import Any, NamedTuple

from playdepth.training.recipe import Recipe, read_recipe

SIZE = (96, 72)
CAP = 80.0
"""Metres. Sky trains at this depth, and nothing farther is scored."""


STREET_BUDGET = {"steps": 1000, "validations": 5}


class Arm(NamedTuple):
    data: str
    options: dict[str, Any]


# The paper's design and augmentation, at 200,000 weights. Without the root in its loss, a short
# run spends itself on the sky and does no better than a constant map.
_SMALL_GFD = {
    "widths": (16, 24, 32),
    "blocks": 8,
    "dilations": (1, 2, 4, 8),
    "branch_scale": 0.2,
    "size": SIZE,
    "zoom": 9,
    "root": True,
    "far": CAP,
}

ARMS = {
    "baseline": Arm("views", {}),
    "whole-pairs": Arm("streets", {"crop": "none"}),
    "cropped-pairs": Arm("streets", {"crop": "both"}),
    "standardized": Arm("views", {"target": "standardized"}),
    "equalized": Arm("views", {"target": "equalized"}),
    "no-gradient": Arm("views", {"alpha": 0}),
    "batch-norm": Arm("views", {"batch_norm": True}),
    "bilinear": Arm("views", {"upsampling": "bilinear"}),
    "transposed": Arm("views", {"upsampling": "transposed"}),
    "raw-input": Arm("views", {"standardize": False}),
    "unet": Arm("views", {"body": "unet", "widths": (16, 16, 24, 32, 40, 48)}),
    "deeplab": Arm("views", {"body": "deeplab", "widths": (32, 16, 24, 32)}),
    "blurred": Arm("views", {"blur": 2.5, "blur_chance": 0.5}),
    "daylight": Arm("daylight", {}),
    "relit": Arm("relit", {}),
    "more-gradient": Arm("views", {"alpha": 2}),
}


def recipe_for(arm: Arm, data: Path, steps: int, **shared: Any) -> Recipe:
    shared |= {"hold": True, "workers": 1, "checkpoint_seconds": 30}
    if arm.data == "streets":
        options = arm.options | {"recolour": 0}  # the report's only augmentation is cropping
        return read_recipe("coarse-refine", data=data, options=options, **STREET_BUDGET, **shared)
    return read_recipe(
        "gfd-paper",
        data=data,
        options=_SMALL_GFD | arm.options,
        steps=steps,
        batch=24,
        rate=2e-3,
        schedule="cosine",
        warmup=0.05,
        clip=1.0,
        validations=1,
        validation_frames=64,
        **shared,
    )
