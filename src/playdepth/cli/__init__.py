"""The `playdepth` command. Each subcommand is a thin module that imports its work when run."""

import gc
import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from playdepth.errors import PlaydepthError

# Command name: the module whose `command` function it is.
COMMANDS = {
    "demo": "demo",
    "stereo": "stereo",
    "mono": "mono",
    "calibrate": "calibrate",
    "view": "view",
    "generate": "generate",
    "capture": "capture",
    "import": "import_dumps",
    "inspect": "inspect",
    "train": "train",
    "eval": "evaluate",
}

app = typer.Typer(
    help="Depth from stereo pairs and photos on a CPU, learned from games.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.callback()
def _options() -> None: ...


for _name, _module in COMMANDS.items():
    if find_spec(f"{__name__}.{_module}"):
        app.command(_name)(import_module(f"{__name__}.{_module}").command)


def main() -> None:
    # Imports make many objects and no garbage, so frequent collections only slow the start.
    gc.set_threshold(500_000)
    try:
        app(prog_name="playdepth")
    except (PlaydepthError, OSError) as error:
        sys.exit(f"error: {error}")
