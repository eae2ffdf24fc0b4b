"""`playdepth demo`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from playdepth.cli import depth_jobs as shared
from playdepth.runtime.errors import InputError, needs_extra

if TYPE_CHECKING:
    from playdepth.core.sample import Sample

_LAYERS = ("image.png", "preview.png", "depth.png", "points.ply", "mesh.glb")


def command(
    output: shared.Folder = shared.DEFAULT_FOLDER,
    model: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="A stereo model to try instead.")
    ] = None,
    as_json: shared.AsJson = False,
) -> None:
    """Depth for a real stereo pair, with pictures, a cloud in metres and its score."""
    from playdepth.estimators.by_name import DEFAULT_STEREO, load
    from playdepth.evaluation import evaluate
    from playdepth.outputs.outcome import noting_the_name
    from playdepth.results.layers import summary
    from playdepth.runtime.atomic import drafting
    from playdepth.runtime.ownership import Claim

    sample = _motorcycle()
    estimator = load(model or DEFAULT_STEREO)
    if estimator.views != 2:
        raise InputError(f"{model} is a single-image model. The demo needs a stereo one.")
    if not as_json:
        print("Matching Middlebury's Motorcycle pair.")
    result = estimator.predict(sample.left, sample.right, sample.rig)
    with drafting(output) as draft:
        result.save(draft, *_LAYERS, stem=sample.name)
        report = evaluate(estimator, [sample], error_images=draft)
        published = Claim(output, sample.name, owner="demo").publish(draft, summary(result))
    facts, files = noting_the_name(published, sample.name), published.paths
    if as_json:
        scores = {"scores": report.as_dict()["scores"], "outputs": list(map(str, files))}
        print(json.dumps({"model": estimator.name, **facts, **scores}, indent=2))
        return
    print(f"\n{report}\n")
    shared.print_result("Motorcycle", facts, files)
    print("\nFor your own pair: playdepth stereo left.png right.png --calib calib.txt")


def _motorcycle() -> Sample:
    """Scharstein et al., GCPR 2014, at quarter size as scikit-image ships it."""
    import numpy as np

    from playdepth.core.sample import Sample
    from playdepth.geometry import Camera, Rig

    with needs_extra("demo"):
        from skimage.data import stereo_motorcycle

    left, right, disparity = stereo_motorcycle()
    disparity = np.where(np.isfinite(disparity), disparity, np.nan).astype(np.float32)
    height, width = disparity.shape
    camera = Camera(994.978, 994.978, 311.193, 254.877, width, height)
    rig = Rig.parallel(camera, baseline=0.193001, doffs=31.086)
    depth = rig.depth(disparity)
    return Sample(left, right, depth, disparity, camera=camera, rig=rig, name="motorcycle")
