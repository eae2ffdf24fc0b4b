"""Any depth model of the transformers library, by its Hub name or from a folder."""

import os
from typing import Any, Literal

import numpy as np
import PIL.Image

from playdepth.geometry import Camera, Kind
from playdepth.geometry.arrays import Image
from playdepth.geometry.scaling import depth_from_inverse
from playdepth.mono.pipeline import Estimate, MonoEstimator
from playdepth.runtime.errors import InputError, needs_extra

with needs_extra("transformers"):
    import torch
    import transformers

Output = Literal["metres", "depth", "inverse"]
_KINDS = {"metres": Kind.METRIC, "depth": Kind.SCALE, "inverse": Kind.AFFINE_INVERSE}


class HuggingFaceModel(MonoEstimator):
    """It runs with the model's own pre- and post-processing, and never with code of its own.

    `output` says what its numbers are, where that cannot be told from its configuration.
    """

    def __init__(self, model: str | os.PathLike[str], *, output: Output | None = None) -> None:
        self.name = os.fspath(model)
        try:
            self.network, report = transformers.AutoModelForDepthEstimation.from_pretrained(
                self.name, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
            )
            self.processor = transformers.AutoImageProcessor.from_pretrained(
                self.name, trust_remote_code=False
            )
        except Exception as error:  # from the Hub, the weight readers and each architecture
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"Could not load {self.name} as a depth model: {cause}") from error
        # A classifier with the same encoder would load, with a random head.
        if any(name.startswith("head.") for name in report["missing_keys"]):
            raise InputError(f"{self.name} has no weights for a depth head. Give a depth model.")
        self.output = output or _output_of(self.network.config)
        if self.output not in _KINDS:
            raise InputError(
                f"Cannot tell what the numbers of {self.name} mean. Load it with "
                'playdepth.load(name, output=...), and "metres", "depth" or "inverse".'
            )
        self.kind = _KINDS[self.output]

    def estimate(self, image: Image, camera: Camera | None = None) -> Estimate:
        inputs = self.processor(images=PIL.Image.fromarray(image), return_tensors="pt")
        size = image.shape[:2]
        # ZoeDepth pads its input, and needs the image's size to take the padding off again.
        sizes = "source_sizes" if self.network.config.model_type == "zoedepth" else "target_sizes"
        with torch.inference_mode():
            outputs = self.network(**inputs)
            [result] = self.processor.post_process_depth_estimation(outputs, **{sizes: [size]})
        values = result["predicted_depth"].reshape(size).numpy()
        if self.output == "inverse":
            return Estimate(depth_from_inverse(values))
        return Estimate(np.where(values > 0, values, np.float32(np.nan)))


def _output_of(config: Any) -> str:
    """What the published models of each architecture give; "" for one that is not known."""
    if config.model_type == "depth_anything":
        return "metres" if config.depth_estimation_type == "metric" else "inverse"
    if config.model_type == "dpt":
        # MiDaS's models give inverse depth; DINOv2's were trained on NYU's or KITTI's metres.
        backbone = getattr(config.backbone_config, "model_type", "")
        return "metres" if backbone == "dinov2" else "inverse"
    return "metres" if config.model_type in ("zoedepth", "glpn", "depth_pro") else ""
