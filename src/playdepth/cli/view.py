"""`playdepth view`."""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from playdepth.cli import depth_jobs as shared
from playdepth.cli import rigs
from playdepth.runtime.errors import needs_extra


def command(
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="INPUT...",
            help="A photo, a left and a right image, or a dataset. Or drop files on the page.",
        ),
    ] = None,
    calib: rigs.Calib = None,
    cameras: rigs.Cameras = None,
    focal: rigs.Focal = None,
    baseline: rigs.Baseline = None,
    fov: shared.Fov = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="The model to start with.")
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="On 127.0.0.1; the next one if it is taken.")
    ] = 8080,
    browser: Annotated[
        bool | None, typer.Option(help="Open the page. By default, when run from a terminal.")
    ] = None,
) -> None:
    """Orbit and measure a result in 3D, in a browser on this machine."""
    import time
    import webbrowser

    with needs_extra("view"):
        from playdepth.viewer.page import Viewer

    rig = rigs.rig_from(calib, focal, baseline, cameras, inputs or ())
    # Closing the terminal, like Ctrl-C, must remove the uploads. nohup asks to stay.
    for name in "SIGTERM", "SIGHUP", "SIGBREAK":
        if (ending := getattr(signal, name, None)) and signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)
    viewer = Viewer(inputs or (), rig=rig, fov=fov, model=model, port=port)
    with viewer, suppress(KeyboardInterrupt):
        print(f"The viewer is at {viewer.url}. Press Ctrl-C to stop it.", flush=True)
        if sys.stdout.isatty() if browser is None else browser:
            webbrowser.open(viewer.url)
        while True:
            time.sleep(3600)
