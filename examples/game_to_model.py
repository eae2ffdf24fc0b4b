"""From a game to a depth model of your own: capture, train, and score on scenes that it never saw.

It needs Linux, the `train` extra and the game, which by default is Minetest.
"""

import argparse
from pathlib import Path

import playdepth
from playdepth.capture import record
from playdepth.training.recipe import read_recipe
from playdepth.training.run import train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="minetest", help="a name or a profile's file")
    parser.add_argument("--count", type=int, default=200, help="frames to capture")
    parser.add_argument("--steps", type=int, default=500, help="training steps")
    parser.add_argument("--recipe", default="gfd", help="a preset or a YAML file")
    parser.add_argument("-o", "--output", type=Path, default=Path("runs/my-game"))
    options = parser.parse_args()

    folder = options.output / "frames"
    report = record(options.game, folder, count=options.count, headless=True)
    print(f"{report.frames} frames; dropped: {report.dropped}")
    if report.interrupted:
        return

    recipe = read_recipe(options.recipe, data=[str(folder)], steps=options.steps, batch=4)
    model_file = train(recipe, options.output / "training")
    print("wrote", model_file)

    unseen = playdepth.open_dataset(folder).split("test")
    scores = playdepth.evaluate(playdepth.load(str(model_file)), unseen).scores
    print(f"AbsRel on {len(unseen)} unseen frames: {scores['AbsRel']:.3f}")


if __name__ == "__main__":
    main()
