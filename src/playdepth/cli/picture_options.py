"""The options that shape meshes, greys and synthesised views. `Options` has their names."""

from typing import Annotated, Any, Literal

import typer


def _option(*names: str, help: str) -> Any:
    return typer.Option(
        *names, help=help, show_default=False, rich_help_panel="Pictures and meshes"
    )


Triangles = Annotated[int | None, _option(help="The most in a mesh; 500,000 if unset.")]
Fill = Annotated[
    bool | None,
    _option(
        "--fill/--no-fill",
        help="Put an invented background and a backdrop in mesh.glb, as is usual for one photo.",
    ),
]
Near = Annotated[
    float | None, _option(help="The depth that is white in inverse.png and greys, in its own unit.")
]
Far = Annotated[float | None, _option(help="The depth that is black. Both fix previews too.")]
Tone = Annotated[
    Literal["balanced", "inverse", "linear"] | None,
    _option(help="The curve of grey.png and grey.mp4; balanced uses the whole range."),
]
Strength = Annotated[
    float | None, _option(help="How far the camera moves in synthesised views; 1 if unset.")
]
EyeDistance = Annotated[
    float | None, _option(help="Make stereo views with parallel cameras this far apart.")
]
Motion = Annotated[
    Literal["orbit", "sway", "dolly"] | None, _option(help="The path of parallax.mp4.")
]
Seconds = Annotated[float | None, _option(help="The length of parallax.mp4; 5 if unset.")]
