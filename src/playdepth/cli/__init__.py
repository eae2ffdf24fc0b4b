"""The `playdepth` command. Each subcommand is a thin module that imports its work when run."""

import atexit
import gc
import sys
from importlib import import_module
from typing import Annotated

import typer

from playdepth import __version__
from playdepth.runtime.errors import PlaydepthError

# Command name: the module whose `command` function it is.
COMMANDS = {
    "demo": "demo",
    "stereo": "stereo",
    "mono": "mono",
    "ros": "ros",
    "calibrate": "calibrate",
    "view": "view",
    "warm-up": "warm_up",
    "generate": "generate",
    "capture": "capture",
    "import": "import_dumps",
    "inspect": "inspect",
    "export": "export",
    "train": "train",
    "eval": "evaluate",
}

app = typer.Typer(
    help="Depth from stereo pairs and photos on a CPU, learned from games.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"playdepth {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and stop.")
    ] = False,
) -> None: ...


for _name, _module in COMMANDS.items():
    _home = import_module(f"{__name__}.{_module}")
    app.command(_name, context_settings=getattr(_home, "SETTINGS", None))(_home.command)


def main() -> None:
    # Imports make many objects and no garbage, so frequent collections only slow the start.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)  # likewise the last collection, on the way out
    try:
        app(prog_name="playdepth")
    except (PlaydepthError, OSError) as error:
        sys.exit(f"error: {error}")
