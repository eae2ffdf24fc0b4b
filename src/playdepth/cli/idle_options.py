"""Refusing the options of `stereo` and `mono` that would have no effect on their inputs."""

from playdepth.outputs.batch import Batch
from playdepth.outputs.recording import STILLS_ONLY
from playdepth.results.layers import FILTERED, LAYERS
from playdepth.runtime.errors import InputError
from playdepth.sources.addresses import Live
from playdepth.sources.bag import Bag
from playdepth.sources.image_sequence import ImageSequence


def refuse_idle_options(
    batch: Batch, *, sequence: bool, workers: int, ray: str | None, as_json: bool
) -> None:
    job, how = batch.job, batch.job.reading
    items = [item for item in batch.items if not item.problem]
    if not items:
        return
    stills = not any(item.kind.is_sequence for item in items)
    on_stills = "on single images. Add --sequence if they are a video's frames, or leave it out"
    whole = next((layer for layer in job.layers if layer not in LAYERS), None)
    unfiltered = job.layers and not any(layer.startswith(FILTERED) for layer in job.layers)
    videos = all(item.kind.is_sequence for item in items)
    usual = ["preview.png"] + ([] if videos else ["points.ply" if how.views == 2 else "mesh.glb"])
    job.layer_options.refuse_idle(job.layers or usual)
    # The option, whether it is idle, and why.
    rules = [
        (f"--save {whole}", whole and stills, on_stills),
        ("--smooth" if job.smooth else "--no-smooth", job.smooth is not None and stills, on_stills),
        (
            f"--save {STILLS_ONLY}",
            videos and STILLS_ONLY in job.layers,
            "on video. It is made from a photo; for a video, save stereo.mp4",
        ),
        ("--frames", job.max_frames and stills, on_stills),
        (
            "--smooth",
            job.smooth and isinstance(items[0].addresses[0], Live),
            "on live input, which is never smoothed. Leave it out",
        ),
        (
            "--sequence",
            sequence and not any(issubclass(item.kind, ImageSequence) for item in items),
            "here. It takes a folder of frames, or a name such as shot.%04d.png",
        ),
        (
            "--layout",
            how.layout and all(len(item.addresses) == 2 for item in items),
            "when each view has a file of its own. Leave it out",
        ),
        (
            "--fov",
            how.fov is not None and how.rig is not None,
            "beside --calib or --focal, which give the field of view. Leave it out",
        ),
        (
            "--min-confidence",
            job.layer_options.min_confidence is not None and unfiltered and not as_json,
            f"on {' and '.join(job.layers)}. It filters depth, points and meshes",
        ),
        (
            "--topics",
            how.topics and not any(item.kind is Bag for item in items),
            "without a bag. Leave it out",
        ),
        ("--workers", workers > 1 and ray, "beside --ray, which has its own. Leave it out"),
        ("--workers", workers > 1 and not batch.resumes, "on one input. Leave it out"),
    ]
    for option, idle, reason in rules:
        if idle:
            raise InputError(f"{option} has no effect {reason}.")
