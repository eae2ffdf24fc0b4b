"""`playdepth capture`: colour and depth from a running game."""

import json
import signal
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from playdepth.cli.progress import progress_bar
from playdepth.cli.sizes import parse_size
from playdepth.runtime.errors import InputError

if TYPE_CHECKING:
    from playdepth.capture import Report

_DEFAULT_COUNT = 200
_KINDS = {
    "metric": "in metres",
    "scale": "in the game's unit, not metres (give --metres-per-unit if you know it)",
    "affine-inverse": "relative, because the game's projection was not found",
}


def command(
    game: Annotated[
        list[str],
        typer.Argument(
            metavar="GAME | -- COMMAND...",
            help="minetest, supertuxkart, openarena, redeclipse or a profile's .py file, which "
            "play by themselves; or, after --, any game's command line, for you to play.",
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The dataset's folder.")],
    count: Annotated[
        int | None,
        typer.Option(help=f"Frames to store: {_DEFAULT_COUNT}, or until you quit your own game."),
    ] = None,
    size: Annotated[str, typer.Option(metavar="WxH", help="A profile's window.")] = "640x360",
    seed: Annotated[int, typer.Option(help="Chooses levels, views and weather.")] = 0,
    stereo: Annotated[bool, typer.Option("--stereo", help="Render a second eye.")] = False,
    baseline: Annotated[
        float | None, typer.Option(help="Between the eyes, in depth's unit. Default: per view.")
    ] = None,
    metres_per_unit: Annotated[
        float | None, typer.Option(help="The length of the game's unit, to store metres.")
    ] = None,
    interval: Annotated[
        float, typer.Option(help="Seconds between shots while you play; 0 takes every frame.")
    ] = 0.5,
    timeout: Annotated[float, typer.Option(help="Seconds after which a game has hung.")] = 120,
    headless: Annotated[
        bool, typer.Option("--headless", help="Use Xvfb even if there is a display.")
    ] = False,
    network: Annotated[
        bool, typer.Option("--network", help="Let the game reach the network.")
    ] = False,
    checks: Annotated[bool, typer.Option(help="Drop faulty and repeated frames.")] = True,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Record colour and depth from a single-player game that you own (Linux)."""
    from playdepth.capture import record

    # The parser drops "--", which is all that tells the program minetest from its profile.
    by_hand = sys.argv[-len(game) - 1 :] == ["--", *game]
    if not by_hand and len(game) > 1:
        raise InputError(f"Name one game, or put its command last: -o DIR -- {' '.join(game)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with progress_bar("Capturing") as show:
        report = record(
            game if by_hand else game[0],
            output,
            progress=show,
            count=_DEFAULT_COUNT if count is None and not by_hand else count,
            size=parse_size(size),
            seed=seed,
            stereo=stereo,
            baseline=baseline,
            metres_per_unit=metres_per_unit,
            interval=interval,
            timeout=timeout,
            headless=headless,
            network=network,
            checks=checks,
        )
    print(json.dumps(asdict(report)) if as_json else _summary(report, output))
    if not report.offline and not network:
        print("This system allows no network namespace, so the game was online.", file=sys.stderr)
    if report.interrupted:
        print(f"Interrupted. The {report.frames} frames in {output} are intact.", file=sys.stderr)
        raise typer.Exit(130)


def _summary(report: Report, output: Path) -> str:
    added = sum(report.added.values())
    lines = [f"Kept {added} frames in {report.seconds:.0f} s; {output} holds {report.frames}."]
    lines += [f"The depth of {count} is {_KINDS[kind]}." for kind, count in report.added.items()]
    lines += [f"Dropped {count}: {reason}." for reason, count in report.dropped.items()]
    lines += [f"Kept {count} despite: {reason}." for reason, count in report.flawed.items()]
    return "\n".join(lines)
