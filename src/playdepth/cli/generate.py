"""`playdepth generate`."""

import json
import re
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from playdepth.cli import depth_jobs as shared
from playdepth.cli.progress import progress_bar
from playdepth.cli.sizes import parse_size
from playdepth.runtime.errors import InputError

DEFAULT_COUNT = 100


def _option(text: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel="Changes to the preset")


def command(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The dataset to make or resume.")
    ],
    count: Annotated[
        int | None,
        typer.Option(help=f"Samples to store, relit ones included; {DEFAULT_COUNT} if unset."),
    ] = None,
    preset: Annotated[
        str, typer.Option(help="default, mono, matching, relit, streets, driving or robot.")
    ] = "default",
    size: Annotated[str | None, _option("The images' size.", "WxH")] = None,
    seed: Annotated[int | None, _option("Chooses the scenes.")] = None,
    stereo: Annotated[
        bool | None, _option("Pairs or single views.", None, "--stereo/--mono")
    ] = None,
    scenes: Annotated[
        str | None, _option("Kinds of scene, such as rooms=3,street,nature.", "KIND[=WEIGHT],...")
    ] = None,
    weather: Annotated[str | None, _option("Such as sunny=2,foggy.", "NAME[=WEIGHT],...")] = None,
    hours: Annotated[str | None, _option("The time of day, from 0 to 24.", "LOW-HIGH")] = None,
    views: Annotated[int | None, _option("Places that each scene is shot from.")] = None,
    lightings: Annotated[int | None, _option("Relit copies of each view.")] = None,
    sequence: Annotated[
        bool | None, _option("Make a scene's views one flight, with motion and flow.")
    ] = None,
    fov: Annotated[str | None, _option("Horizontal, in degrees.", "LOW-HIGH")] = None,
    camera_height: Annotated[str | None, _option("Metres above the ground.", "LOW-HIGH")] = None,
    pitch: Annotated[str | None, _option("Degrees above the horizon.", "LOW-HIGH")] = None,
    disparity: Annotated[
        str | None, _option("A pair's largest disparity, as a share of the width.", "LOW-HIGH")
    ] = None,
    baseline: Annotated[float | None, _option("Fixed, in metres, in place of --disparity.")] = None,
    effects: Annotated[bool | None, _option("Add exposure changes, noise and blur.")] = None,
    labels: Annotated[bool | None, _option("Store normals, classes and instances.")] = None,
    fps: Annotated[float | None, _option("A sequence's frames a second.")] = None,
    depth_of_field: Annotated[bool | None, _option("Blur behind some close-ups.")] = None,
    packs: Annotated[
        str | None, _option("Installed packs of models: all, or their names.", "NAME,...")
    ] = None,
    assets: Annotated[
        list[Path] | None, _option("A folder of glTF, OBJ or COLLADA models. Repeatable.", "DIR")
    ] = None,
    textures: Annotated[
        list[Path] | None, _option("A folder of photos for surfaces. Repeatable.", "DIR")
    ] = None,
    jpeg: Annotated[
        bool, typer.Option("--jpeg", help="Store colour as JPEG, in a fraction of the space.")
    ] = False,
    workers: Annotated[int | None, typer.Option(min=1, help="One a core if unset.")] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")
    ] = None,
    as_json: shared.AsJson = False,
) -> None:
    """Render stereo pairs with exact ground truth from the built-in world."""
    from playdepth.world.job import generate
    from playdepth.world.settings import PRESETS

    if preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    chosen = PRESETS[preset]
    width, height = (None, None) if size is None else parse_size(size)
    changes = shared.given(
        width=width,
        height=height,
        seed=seed,
        stereo=stereo,
        mix=_weights("--scenes", scenes),
        weathers=_weights("--weather", weather),
        hours=_span("--hours", hours),
        views=views,
        lightings=lightings,
        sequence=sequence,
        fov=_span("--fov", fov),
        camera_height=_span("--camera-height", camera_height),
        pitch=_span("--pitch", pitch),
        disparity=_span("--disparity", disparity),
        baseline=baseline,
        effects=effects,
        labels=labels,
        fps=fps,
        depth_of_field=depth_of_field,
        packs=_packs(packs),
        assets=assets,
        textures=textures,
    )
    if disparity is not None:
        if baseline is not None:
            raise InputError("--baseline and --disparity both set the baseline. Give one of them.")
        changes["baseline"] = None
    count = (chosen.count or DEFAULT_COUNT) if count is None else count
    start = time.perf_counter()
    with progress_bar("Frames", count) as show:
        rendered, resumed = generate(
            output,
            count,
            replace(chosen.settings, **changes),
            splits=chosen.splits,
            colour="jpeg" if jpeg else "lossless",
            workers=workers,
            ray=ray,
            progress=show,
        )
    seconds = time.perf_counter() - start
    if as_json:
        facts = {"folder": str(output), "count": count, "rendered": rendered, "resumed": resumed}
        print(json.dumps(facts | {"seconds": seconds}, indent=2))
        return
    earlier = f", {resumed} from an earlier run" if resumed else ""
    shared.say(f"{count} frames are in {output}: {rendered} rendered in {seconds:.1f} s{earlier}")


def _packs(text: str | None) -> list[str] | None:
    if text != "all":
        return None if text is None else [name.strip() for name in text.split(",")]
    from playdepth.world.assets.packs import PACKS

    return list(PACKS)


def _span(flag: str, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        ends = [float(end) for end in re.split(r"(?<=[\d.])-", text, maxsplit=1)]  # as in -20--5
        return ends[0], ends[-1]
    except ValueError:
        raise InputError(f"{flag} is {text!r}. Give one number, or LOW-HIGH.") from None


def _weights(flag: str, text: str | None) -> dict[str, float] | None:
    if text is None:
        return None
    entries = (entry.partition("=") for entry in text.split(","))
    try:
        return {name.strip(): float(weight or 1) for name, _, weight in entries}
    except ValueError:
        raise InputError(f"{flag} is {text!r}. Give names like a,b or a=2,b=1.") from None
