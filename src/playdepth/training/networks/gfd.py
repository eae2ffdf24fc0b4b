"""The single-image network of "Playing for Depth" (Haji-Esmaeili and Montazer)."""

from collections.abc import Sequence
from itertools import cycle, islice, pairwise

from torch import Tensor, nn

from playdepth.training.networks.blocks import (
    ResidualBlock,
    Upsampling,
    conv,
    doubling,
    in_float32,
    output_conv,
)

_LEAST_SPREAD = 0.02  # keeps a blank wall's noise from being stretched into a picture


class ResidualBody(nn.Sequential):
    """Strided convolutions down, residual blocks, and upsampling: no skip goes around them.

    `widths` are the channels at full size, half size and so on; the blocks work at the last.
    """

    def __init__(
        self,
        widths: Sequence[int],
        blocks: int,
        *,
        dilations: Sequence[int] = (1,),
        branch_scale: float = 0.1,
        batch_norm: bool = False,
        upsampling: Upsampling = "subpixel",
    ) -> None:
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise((3, *widths[1:])):
            layers += [conv(inputs, outputs, stride=2), nn.ReLU()]
        layers += [
            ResidualBlock(widths[-1], scale=branch_scale, dilation=dilation, batch_norm=batch_norm)
            for dilation in islice(cycle(dilations), blocks)
        ]
        for inputs, outputs in pairwise(reversed(widths)):
            layers += [doubling(inputs, outputs, upsampling), nn.ReLU()]
        super().__init__(*layers)


class DepthNetwork(nn.Module):
    """A body between the input's standardisation and linear heads, for images of any size."""

    def __init__(
        self,
        body: nn.Module,
        width: int,
        *,
        standardize: bool = True,
        normals: bool = False,
        classes: int = 0,
    ) -> None:
        super().__init__()
        self.body, self.standardize = body, standardize
        channels = {"depth": 1, "normals": 3 * normals, "classes": classes}
        self.heads = nn.ModuleDict(
            {name: output_conv(width, count) for name, count in channels.items() if count}
        )

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        """(B, 3, H, W) RGB in [0, 1] to one (B, C, H, W) map for each of `heads`."""
        height, width = image.shape[2:]
        features = self.body(standardized(image) if self.standardize else 4 * (image - 0.5))
        # Halving rounds odd sides up, so the result may be a few pixels too large.
        return tuple(
            in_float32(head, features)[:, :, :height, :width] for head in self.heads.values()
        )


def standardized(image: Tensor) -> Tensor:
    """Zero mean and unit spread for each image and channel, which removes a colour tint."""
    centred = image - image.mean((2, 3), keepdim=True)
    spread = centred.square().mean((2, 3), keepdim=True).sqrt()
    return centred / spread.clamp(min=_LEAST_SPREAD)
