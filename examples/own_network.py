"""Train a network of your own on generated rooms, and score it beside the shipped `gfd`.

The command line does the same:
    playdepth train custom-mono --network examples/own_network.py:SmallNet --data DATASET
"""

import argparse
from pathlib import Path

import torch
from torch import nn

import playdepth
from playdepth.datasets import DatasetWriter
from playdepth.evaluation import compare
from playdepth.training.recipe import read_recipe
from playdepth.training.run import train
from playdepth.world.frames import render_frames
from playdepth.world.settings import Settings


class SmallNet(nn.Module):
    """(B, 3, H, W) RGB in [0, 1] to log depth, at an eighth of the size."""

    def __init__(self, width=32):
        super().__init__()
        layers = [nn.Conv2d(4, width, 4, stride=4), nn.GELU(), nn.Conv2d(width, width, 2, stride=2)]
        for dilation in 1, 2, 4:
            layers += [nn.GELU(), nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation)]
        self.layers = nn.Sequential(*layers, nn.GELU(), nn.Conv2d(width, 1, 1))

    def forward(self, image):
        # Height in the picture is the strongest cue to depth, and convolutions cannot see it.
        rows = torch.ones_like(image[:, :1]).cumsum(2) / image.shape[2]
        return self.layers(4 * torch.cat([image, rows], dim=1) - 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=Path("own-network"))
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--steps", type=int, default=500)
    arguments = parser.parse_args()

    data = arguments.folder / "rooms"
    if not data.exists():
        settings = Settings(128, 96, mix={"rooms": 1}, views=1, stereo=False)
        with DatasetWriter(data) as writer:
            for sample in render_frames(settings, range(arguments.frames)):
                writer.append(sample)

    options = {"size": [128, 96], "zoom": 16, "stride": 8}
    recipe = read_recipe("custom-mono", data=[data], steps=arguments.steps, options=options)
    model_file = train(recipe, arguments.folder / "run", network=SmallNet)
    print(compare(model_file, "gfd", playdepth.open_dataset(data).split("test")))


if __name__ == "__main__":
    main()
