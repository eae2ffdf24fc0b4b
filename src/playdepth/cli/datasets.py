"""What the commands that read a dataset share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from playdepth.datasets import Dataset

PANEL = "Dataset"

Location = Annotated[
    Path,
    typer.Argument(
        metavar="DATASET", help="Our own format, a public set, or plain images and depth maps."
    ),
]
Split = Annotated[
    Literal["train", "validation", "test"] | None,
    typer.Option(help="Only this part of the scenes.", rich_help_panel=PANEL),
]
Limit = Annotated[
    int | None,
    typer.Option(min=1, help="Only this many samples, evenly spread.", rich_help_panel=PANEL),
]
Layout = Annotated[
    str | None, typer.Option(help="The layout, if it is mistaken.", rich_help_panel=PANEL)
]
DepthScale = Annotated[
    float | None,
    typer.Option(help="Plain folders: stored units in a metre.", rich_help_panel=PANEL),
]


def select(
    path: Path, split: str | None, limit: int | None, layout: str | None, depth_scale: float | None
) -> Dataset:
    from playdepth.datasets import open_dataset

    dataset = open_dataset(path, layout=layout, depth_scale=depth_scale)
    if split:
        dataset = dataset.split(split)
    return dataset.spread(limit) if limit else dataset
