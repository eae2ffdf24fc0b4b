"""What `playdepth stereo` and `playdepth mono` share: options, running and reporting."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from playdepth.cli.progress import progress_bar
from playdepth.runtime.errors import PlaydepthError

if TYPE_CHECKING:
    from playdepth.outputs.job import Job
    from playdepth.outputs.outcome import Outcome

DEFAULT_FOLDER = Path("depth-out")
BATCHES = "Folders and video"

Folder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write.")]
Save = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LAYER.EXT",
        help="What to write, repeatable: depth.npy|exr|png, inverse.png, disparity.pfm|npy|png, "
        "points.ply|glb|pcd, mesh.ply|glb, confidence.png, normals.png, preview.png|mp4, "
        "image.png, scan.csv, ground.json, occupancy.yaml, topics.mcap, times.csv, "
        "info.json, grey.png|mp4, sky.png, parallax.mp4, stereo.jpg|mp4, anaglyph.png.",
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
Sequence = Annotated[
    bool,
    typer.Option(
        "--sequence",
        help="Take a folder's images as the frames of one video. shot.%04d.png always is one.",
        rich_help_panel=BATCHES,
    ),
]
Smooth = Annotated[
    bool | None,
    typer.Option(
        "--smooth/--no-smooth",
        help="Filter a video's flicker, as is usual. Live input never is.",
        show_default=False,
        rich_help_panel=BATCHES,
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
    job: Job,
    inputs: list[str],
    *,
    sequence: bool,
    as_json: bool,
    redo: bool,
    workers: int,
    ray: str | None,
) -> None:
    from playdepth.cli.idle_options import refuse_idle_options
    from playdepth.outputs.batch import Batch

    batch = Batch(job, inputs, sequence=sequence)
    refuse_idle_options(batch, sequence=sequence, workers=workers, ray=ray, as_json=as_json)
    count = len(batch.items)
    long = count > 1 or batch.items[0].kind.is_sequence
    tally, results = _Tally(), {}
    with progress_bar("Inputs" if batch.resumes else "Frames") if long else nullcontext() as show:
        for outcome in batch.run(redo=redo, workers=workers, ray=ray, progress=show):
            tally.add(outcome)
            if as_json:
                results[outcome.item] = outcome.as_dict()
            if show:
                show(tally.done + tally.failed, count)
            if outcome.error and batch.resumes:
                say(f"error: {outcome.error}", sys.stderr)
    if as_json:
        in_order = [results[item] for item in batch.items]
        report = {"model": job.model, "failed": tally.failed, "results": in_order}
        print(json.dumps(report, indent=2))
    elif batch.resumes:
        tally.print(job.folder)
    elif not outcome.error:
        print_result(str(outcome.item.addresses[0]), outcome.facts, outcome.outputs)
    if tally.failed:
        summary = f"{tally.failed} of {count} inputs failed."
        raise PlaydepthError(summary if batch.resumes else outcome.error)


def print_result(name: str, facts: dict[str, Any], files: Iterable[Path]) -> None:
    parts = [f"{facts['width']}x{facts['height']}"]
    if "frames" in facts:
        frames = f"{facts['frames']} frame{'s' * (facts['frames'] != 1)}"
        parts.append(f"{frames} at {facts['frames_per_second']:.1f} a second")
        parts += [f"{facts['dropped']} dropped"] if facts["dropped"] else []
    if facts["kind"] != "metric":
        parts.append("relative depth (not metres)")
    elif span := facts.get("depth_range"):
        parts.append(f"depth from {span[0]:.3g} to {span[1]:.3g} m")
    if facts["trusted_share"] < 1:
        parts.append(f"{facts['trusted_share']:.0%} of pixels kept for 3D")
    parts.append(f"status {facts['status']}{_troubles(facts.get('frames_by_status', {}))}")
    say(f"{name}: {', '.join(parts)}")
    for note in facts["notes"]:
        say(f"  note: {note['text']}")
    for path in files:
        say(f"  wrote {path}")


class _Tally:
    """What a batch prints at its end. It keeps no outcome, so memory stays flat."""

    def __init__(self) -> None:
        self.done = self.failed = self._skipped = 0
        self._statuses: Counter[str] = Counter()
        self._notes: Counter[str] = Counter()
        self._first_input: dict[str, str] = {}

    def add(self, outcome: Outcome) -> None:
        if outcome.error:
            self.failed += 1
            return
        self.done += 1
        self._skipped += outcome.skipped
        self._statuses[outcome.facts["status"]] += 1
        for note in outcome.facts["notes"]:
            self._notes[note["text"]] += 1
            self._first_input.setdefault(note["text"], str(outcome.item.addresses[0]))

    def print(self, folder: Path) -> None:
        for text, count in self._notes.items():
            others = f" and {count - 1} more" if count > 1 else ""
            say(f"note: {self._first_input[text]}{others}: {text}")
        done = f"{self.done} of {self.done + self.failed} inputs are done"
        earlier = f" ({self._skipped} from an earlier run; --redo does them again)"
        say(f"{done}{_troubles(self._statuses)}, in {folder}{earlier if self._skipped else ''}")


def _troubles(counts: Mapping[str, int]) -> str:
    """Such as " (2 degraded, 1 blind)"."""
    parts = [f"{count} {status}" for status, count in counts.items() if count and status != "ok"]
    return f" ({', '.join(parts)})" if parts else ""


def say(line: str, file: TextIO | None = None) -> None:
    """Print a line that holds file names, which may hold anything."""
    file = file or sys.stdout
    line = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)
    encoding = file.encoding or "utf-8"
    print(line.encode(encoding, "backslashreplace").decode(encoding), file=file)
