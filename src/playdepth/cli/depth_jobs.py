"""What `playdepth stereo` and `playdepth mono` share: options, running and reporting."""

import json
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from playdepth.cli.progress import progress_bar
from playdepth.runtime.errors import PlaydepthError

if TYPE_CHECKING:
    from playdepth.outputs.batch import Job, Outcome

DEFAULT_FOLDER = Path("depth-out")
BATCHES = "Folders and video"

Folder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write.")]
Save = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LAYER.EXT",
        help="What to write, repeatable: depth.npy|exr|png, inverse.png, disparity.pfm|npy|png, "
        "points.ply|glb, mesh.ply|glb, confidence.png, normals.png, preview.png|mp4, image.png, "
        "info.json.",
    ),
]
MinConfidence = Annotated[
    float | None,
    typer.Option(
        help="Leave less confident pixels out of clouds, meshes and depth; 0 keeps every pixel. "
        "Stereo leaves out filled and unconfident pixels unless told otherwise."
    ),
]
Fov = Annotated[float | None, typer.Option(help="The horizontal field of view in degrees.")]
Threads = Annotated[
    int | None, typer.Option(min=1, help="The model's threads; all cores if unset.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the same facts as JSON.")]
Smooth = Annotated[
    bool,
    typer.Option(
        help="Filter a video file's flicker. Live input never is.", rich_help_panel=BATCHES
    ),
]
Frames = Annotated[
    int | None, typer.Option(min=1, help="Stop a video after this many.", rich_help_panel=BATCHES)
]
Redo = Annotated[
    bool,
    typer.Option("--redo", help="Do again what an earlier run finished.", rich_help_panel=BATCHES),
]
Workers = Annotated[
    int, typer.Option(min=1, help="Processes, each with its own model.", rich_help_panel=BATCHES)
]
Ray = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.", rich_help_panel=BATCHES),
]


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set: a model is not handed those that it may not have."""
    return {name: value for name, value in options.items() if value is not None}


def run_batch(
    job: Job, inputs: Sequence[str], *, as_json: bool, redo: bool, workers: int, ray: str | None
) -> None:
    from playdepth.outputs.batch import Batch

    batch = Batch(job, inputs)
    count = len(batch.items)
    long = count > 1 or batch.items[0].is_video
    outcomes = []
    label = "Inputs" if batch.resumes else "Frames"
    with progress_bar(label) if long else nullcontext(None) as show:
        for outcome in batch.run(redo=redo, workers=workers, ray=ray, progress=show):
            outcomes.append(outcome)
            if show:
                show(len(outcomes), count)
            if outcome.error and batch.resumes:
                say(f"error: {outcome.error}", sys.stderr)
    order = {item: index for index, item in enumerate(batch.items)}
    outcomes.sort(key=lambda outcome: order[outcome.item])
    failed = [outcome for outcome in outcomes if outcome.error]
    if as_json:
        results = [outcome.as_dict() for outcome in outcomes]
        print(json.dumps({"model": job.model, "failed": len(failed), "results": results}, indent=2))
    elif batch.resumes:
        _print_batch(outcomes, job.folder)
    elif not failed:
        print_result(str(batch.items[0].sources[0]), outcomes[0].facts, outcomes[0].outputs)
    if failed:
        summary = f"{len(failed)} of {count} inputs failed."
        raise PlaydepthError(summary if batch.resumes else failed[0].error)


def print_result(name: str, facts: dict[str, Any], files: Sequence[Path]) -> None:
    parts = [f"{facts['width']}x{facts['height']}"]
    if "frames" in facts:
        parts.append(f"{facts['frames']} frames at {facts['frames_per_second']:.1f} a second")
        parts += [f"{facts['dropped']} dropped"] if facts["dropped"] else []
    if facts["kind"] != "metric":
        parts.append("relative depth (not metres)")
    elif span := facts.get("depth_range"):
        parts.append(f"depth from {span[0]:.3g} to {span[1]:.3g} m")
    if facts.get("trusted_share", 1) < 1:
        parts.append(f"{facts['trusted_share']:.0%} of pixels kept for 3D")
    say(f"{name}: {', '.join(parts)}")
    for note in facts["notes"]:
        say(f"  note: {note['text']}")
    for path in files:
        say(f"  wrote {path}")


def _print_batch(outcomes: list[Outcome], folder: Path) -> None:
    inputs_by_note: dict[str, list[str]] = {}
    for outcome in outcomes:
        for note in outcome.facts.get("notes", ()):
            inputs_by_note.setdefault(note["text"], []).append(str(outcome.item.sources[0]))
    for text, (first, *others) in inputs_by_note.items():
        say(f"note: {first}{f' and {len(others)} more' if others else ''}: {text}")
    done = sum(outcome.error is None for outcome in outcomes)
    skipped = sum(outcome.skipped for outcome in outcomes)
    earlier = f" ({skipped} from an earlier run; --redo does them again)" if skipped else ""
    say(f"{done} of {len(outcomes)} inputs are done, in {folder}{earlier}")


def say(line: str, file: TextIO | None = None) -> None:
    """Print a line that holds file names, which may hold anything."""
    file = file or sys.stdout
    line = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)
    encoding = file.encoding or "utf-8"
    print(line.encode(encoding, "backslashreplace").decode(encoding), file=file)
