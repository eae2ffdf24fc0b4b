"""The models that can be trained."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from playdepth.runtime.errors import InputError

if TYPE_CHECKING:
    from playdepth.training.task import Task

TASKS = {
    "gfd": "playdepth.training.tasks.gfd:GfdTask",
    "refined": "playdepth.training.tasks.refined:RefinedTask",
    "dino": "playdepth.training.tasks.dino:DinoTask",
    "coarse-refine": "playdepth.training.tasks.coarse_refine:CoarseRefineTask",
    "custom-mono": "playdepth.training.tasks.custom:CustomMonoTask",
    "custom-stereo": "playdepth.training.tasks.custom:CustomStereoTask",
}


def make_task(model: str, options: Mapping[str, Any]) -> Task[Any]:
    """The task that trains `model`, with its options checked."""
    if model not in TASKS:
        raise InputError(f"There is no trainable model {model!r}. Choose from {', '.join(TASKS)}.")
    task = resolve_name(TASKS[model])
    return task(task.Options.checked(options, f"Options of {model}"))
