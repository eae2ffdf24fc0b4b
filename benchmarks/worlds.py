"""What a world teaches: one short recipe a model on each arm's frames, scored on real data.

    python -m benchmarks.worlds FOLDER built-in art --photos PHOTOS

An arm's frames are FOLDER/data/ARM/pairs for `refined`, and FOLDER/data/ARM/views for `dino`.
Those of `WORLDS` are generated. Put any other there yourself, such as an earlier release's.
ARM+NAME mixes in the captured dataset FOLDER/data/NAME. Run it again to resume. With no arms it
only prints the tables.
"""

import json
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import playdepth
from benchmarks.tables import DATA, print_table
from playdepth.training.recipe import read_recipe
from playdepth.world.job import generate
from playdepth.world.settings import PRESETS

RECIPES = {
    "refined": ("refined-cpu", "pairs", {"steps": 600, "echoes": 1, "echo_lag": 30}),
    "dino": ("dino-cpu", "views", {"steps": 400, "batch": 4, "options": {"cached_variants": 1}}),
}
DATASETS = {"pairs": ("matching", 400), "views": ("mono", 600)}
WORLDS = {"built-in": (), "photos": ("textures",), "art": ("textures", "packs")}
CAPTURED_SHARE = 0.2
SCORES = {
    "refined": {
        "middlebury/MiddEval3": ["bad-2"],
        "eth3d": ["bad-1"],
        "kitti2015": ["D1"],
    },
    "dino": {
        "nyu": ["AbsRel", "boundary-F"],
        "middlebury/MiddEval3": ["AbsRel", "boundary-F"],
        "kitti2015": ["AbsRel"],
    },
}


def make_frames(folder, world, dataset, photos):
    from playdepth.world.assets.packs import PACKS

    if "textures" in WORLDS[world] and not photos:
        raise typer.BadParameter(f"The arm {world} needs --photos.")
    art = {"textures": photos, "packs": tuple(PACKS)}
    preset, count = DATASETS[dataset]
    settings = replace(PRESETS[preset].settings, **{name: art[name] for name in WORLDS[world]})
    generate(folder / "data" / world / dataset, count, settings, workers=1)


def print_scores(folder, model):
    """A row for each arm, with each seed's figure in each cell."""
    columns = [(name, metric) for name, metrics in SCORES[model].items() for metric in metrics]
    arms = defaultdict(list)
    for path in sorted(folder.glob(f"runs/*-{model}-*/scores.json")):
        arm = path.parent.name.rpartition(f"-{model}-")[0]
        arms[arm].append(json.loads(path.read_text(encoding="utf-8")))
    rows = (
        [arm, *(", ".join(f"{run[name][metric]:#.3g}" for run in runs) for name, metric in columns)]
        for arm, runs in arms.items()
    )
    print_table([model, *(f"{name.split('/')[0]} {metric}" for name, metric in columns)], rows)


def train_and_score(folder, arm, model, seed):
    from playdepth.training.run import train

    run = folder / "runs" / f"{arm}-{model}-{seed}"
    if (run / "scores.json").exists():
        return
    preset, dataset, changes = RECIPES[model]
    start = time.process_time()
    if not (run / "model.onnx").exists():
        world, _, captured = arm.partition("+")
        data = [{"path": folder / "data" / world / dataset, "weight": 1}]
        if captured:
            data[0]["weight"] -= CAPTURED_SHARE
            data.append({"path": folder / "data" / captured, "weight": CAPTURED_SHARE})
        brief = {"validations": 1, "validation_frames": 4, "keep": "last"}
        train(read_recipe(preset, data=data, seed=seed, **brief, **changes), run)
    trained = time.process_time()
    estimator = playdepth.load(run / "model.onnx", threads=1)
    scores = {name: playdepth.evaluate(estimator, DATA / name).scores for name in SCORES[model]}
    (run / "scores.json").write_text(json.dumps(scores, indent=2), encoding="utf-8")
    print(f"{run.name}: {trained - start:.0f} + {time.process_time() - trained:.0f} s", flush=True)


def main(
    folder: Path,
    arms: Annotated[list[str] | None, typer.Argument()] = None,
    model: Annotated[list[str] | None, typer.Option(help="Train only this one.")] = None,
    photos: Annotated[Path | None, typer.Option(help="A folder of photos to train on.")] = None,
    seed: Annotated[list[int] | None, typer.Option(help="0 and 1 if unset.")] = None,
) -> None:
    for each in seed or (0, 1):
        for arm in arms or ():
            for name in model or RECIPES:
                world, dataset = arm.partition("+")[0], RECIPES[name][1]
                if world in WORLDS:
                    make_frames(folder, world, dataset, photos)
                train_and_score(folder, arm, name, each)
    for name in RECIPES:
        print_scores(folder, name)


if __name__ == "__main__":
    typer.run(main)
