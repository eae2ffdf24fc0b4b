"""Generate the data, train and measure every arm, and print the tables. Run it again to resume."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.study.arms import ARMS
from benchmarks.study.jobs import MATCHERS, Job, Study
from benchmarks.study.sets import SETS
from benchmarks.study.sheet import write_street_sheet
from benchmarks.study.tables import print_tables
from playdepth.runtime import runner
from playdepth.world.job import generate


def main(
    folder: Path,
    steps: Annotated[int, typer.Option(help="The budget of a single-image arm.")] = 600,
    seeds: int = 2,
    precision: Annotated[str, typer.Option(help="bfloat16 is faster on some CPUs.")] = "auto",
    workers: Annotated[int, typer.Option(help="Processes; they share one GPU.")] = 1,
    nyu: Annotated[Path | None, typer.Option(help="NYU v2, to score on as well.")] = None,
    arm: Annotated[list[str] | None, typer.Option(help="Run only these arms.")] = None,
    data_only: Annotated[bool, typer.Option(help="Stop once the data is there.")] = False,
) -> None:
    study = Study(folder, steps, precision, nyu)
    jobs = [Job(name, seed) for seed in range(seeds) for name in ARMS] + list(map(Job, MATCHERS))
    jobs = [job for job in jobs if not arm or job.arm in arm]
    needed = {name for job in jobs if not study.scores(job) for name in job.sets}
    for name in sorted(needed):
        preset = SETS[name]
        assert preset.count is not None
        print(f"Generating {name}", file=sys.stderr)
        generate(
            study.data(name), preset.count, preset.settings, splits=preset.splits, workers=workers
        )
    if data_only:
        return
    failed = []
    for job, done in runner.run(study.run, jobs, workers=workers):
        print(f"{job}: {'done' if done else 'FAILED'}", file=sys.stderr)
        failed += [] if done else [str(job)]
    print_tables(study, range(seeds))
    if (folder / "errors").is_dir():
        write_street_sheet(folder / "errors", folder / "streets.jpg")
    if failed:
        sys.exit(f"error: these failed: {', '.join(failed)}")


if __name__ == "__main__":
    typer.run(main)
