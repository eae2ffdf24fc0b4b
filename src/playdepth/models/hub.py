"""Other people's weights: from the Hugging Face Hub by name, or from the user's own folder."""

import logging
from pathlib import Path

from playdepth.runtime.errors import InputError, PlaydepthError

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
"""Pretrained encoders take (RGB in [0, 1] - mean) / std."""


def hub_file(repository: str, name: str, *, otherwise: str) -> Path:
    """A file of a Hub repository. It is downloaded once, with a progress bar, and then cached.

    `otherwise` ends the error when the Hub does not answer: what else the user can do.
    """
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repository, name), str):
        return Path(cached)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # a warning for each retry
    try:
        return Path(hf_hub_download(repository, name))
    except Exception as error:  # the Hub's own errors, its HTTP client's and the disk's
        cause = type(error.__cause__ or error).__name__
        raise PlaydepthError(
            f"Could not download {name} of {repository} from the Hugging Face Hub ({cause}). "
            f"Run once online, or {otherwise}."
        ) from error


def local_file(place: Path, name: str, repository: str) -> Path:
    """The user's own copy of `name`: the file `place`, or in the folder `place`."""
    for path in (place, place / name, place / Path(name).name):
        if path.is_file():
            return path
    raise InputError(f"There is no {name} at {place}. Copy it there from the Hub's {repository}.")
