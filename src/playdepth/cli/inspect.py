"""`playdepth inspect`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from playdepth.cli import datasets
from playdepth.cli import depth_jobs as shared
from playdepth.cli.progress import progress_bar
from playdepth.runtime.errors import PlaydepthError


def command(
    dataset: datasets.Location,
    output: shared.Folder = Path("inspect-out"),
    strict: Annotated[
        bool, typer.Option("--strict", help="End with status 1 if any frame is faulty.")
    ] = False,
    as_json: shared.AsJson = False,
    split: datasets.Split = None,
    limit: datasets.Limit = None,
    layout: datasets.Layout = None,
    depth_scale: datasets.DepthScale = None,
) -> None:
    """Audit a dataset: a contact sheet, its depth distribution, and each faulty frame."""
    from playdepth.audit import audit

    samples = datasets.select(dataset, split, limit, layout, depth_scale)
    with progress_bar("Frames", len(samples)) as show:
        findings = audit(samples, progress=show)
    written = findings.save(output)
    if as_json:
        print(json.dumps(findings.as_dict() | {"files": list(map(str, written))}, indent=2))
    else:
        for line in [*findings.lines(), "", *(f"wrote {path}" for path in written)]:
            shared.say(line)
    if strict and findings.faults:
        raise PlaydepthError(f"{len(findings.faults)} of {len(samples)} frames are faulty.")
