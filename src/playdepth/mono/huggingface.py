"""Any depth model of the transformers library, by its Hub name or from a folder."""

import os
from typing import Any, Literal

import numpy as np
import PIL.Image

from playdepth.geometry import Camera, Kind
from playdepth.geometry.arrays import Image
from playdepth.geometry.scaling import depth_from_inverse
from playdepth.mono.pipeline import Estimate, MonoEstimator
from playdepth.runtime.errors import InputError, PlaydepthError, needs_extra

with needs_extra("transformers"):
    import torch
    import torchvision  # noqa: F401  (ZoeDepth's processor uses it without checking)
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
        if any("head" in name.partition(".")[0] for name in report["missing_keys"]):
            raise InputError(f"{self.name} has no weights for a depth head. Give a depth model.")
        self.output = output or _output_of(self.network.config)
        if self.output not in _KINDS:
            raise InputError(
                f"Cannot tell what the numbers of {self.name} mean. Load it with "
                'playdepth.load(name, output=...), and "metres", "depth" or "inverse".'
            )
        self.kind = _KINDS[self.output]

    def estimate(self, image: Image, camera: Camera | None) -> Estimate:
        height, width = size = image.shape[:2]
        architecture = self.network.config.model_type
        inputs = self.processor(images=PIL.Image.fromarray(image), return_tensors="pt")
        with torch.inference_mode():
            outputs = self.network(**inputs)
        if not outputs.predicted_depth.isfinite().all():
            raise PlaydepthError(f"{self.name} gave depth that is not finite. Download it again.")
        if architecture == "depth_pro":
            # Its metres are proportional to the focal length (Bochkovskii et al. 2024).
            camera = camera or self._judged_camera(outputs, width, height)
            outputs.field_of_view = torch.tensor([camera.fov])
        # ZoeDepth pads its input, and needs the image's size to take the padding off again.
        sizes = "source_sizes" if architecture == "zoedepth" else "target_sizes"
        [result] = self.processor.post_process_depth_estimation(outputs, **{sizes: [size]})
        values = result["predicted_depth"].reshape(size).numpy()
        if self.output == "inverse":
            return Estimate(depth_from_inverse(values))
        return Estimate(np.where(values > 0, values, np.float32(np.nan)), camera=camera)

    def _judged_camera(self, outputs: Any, width: int, height: int) -> Camera:
        if outputs.field_of_view is None:
            raise InputError(f"{self.name} does not judge the field of view. Give it with fov.")
        return Camera.from_fov(float(outputs.field_of_view), width, height)


def _output_of(config: Any) -> str:
    """What each architecture gives; "" for one that is not known.

    It is metres only where the configuration fixes the unit.
    """
    match config.model_type:
        case "zoedepth" | "depth_pro":
            return "metres"
        case "depth_anything" if config.depth_estimation_type == "metric":
            return "metres" if config.max_depth > 1 else "depth"  # 1 stands for "not stated"
        case "glpn":
            return "depth"  # its KITTI checkpoint states a range of 10 m, and was trained for 80
        case "dpt" if getattr(config.backbone_config, "model_type", "") == "dinov2":
            return "depth"
        case "dpt" | "depth_anything":
            return "inverse"
    return ""
