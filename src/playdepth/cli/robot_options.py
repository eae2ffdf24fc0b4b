"""The options for bags, and for what a robot takes from depth. `Options` has their names."""

from typing import Annotated

import typer

_PANEL = "Robots"


def _two_numbers(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        first, second = map(float, text.split(","))
    except ValueError:
        raise typer.BadParameter(f"Give two numbers with a comma between, not {text!r}.") from None
    return first, second


Topics = Annotated[
    str | None,
    typer.Option(
        metavar="LEFT[,RIGHT]",
        help="A bag's image topics; found if it has one camera.",
        rich_help_panel=_PANEL,
    ),
]
Heights = Annotated[
    str | None,
    typer.Option(
        metavar="LOW,HIGH",
        callback=_two_numbers,
        help="Obstacles lie between these, in metres above the ground.",
        rich_help_panel=_PANEL,
    ),
]
MaxRange = Annotated[
    float | None,
    typer.Option(help="Where clouds, scans and grids end, in metres.", rich_help_panel=_PANEL),
]
Voxel = Annotated[
    float | None,
    typer.Option(help="Keep one point for each cube of this side.", rich_help_panel=_PANEL),
]
Mounting = Annotated[
    str | None,
    typer.Option(
        metavar="HEIGHT,TILT",
        callback=_two_numbers,
        help="The camera's metres above the ground, and degrees below the horizon; found in each "
        "frame if unset.",
        rich_help_panel=_PANEL,
    ),
]


def topics_from(text: str | None) -> tuple[str, ...]:
    return () if text is None else tuple(topic.strip() for topic in text.split(","))
