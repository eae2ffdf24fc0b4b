"""Where playdepth keeps what it can make again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(name: str) -> Path:
    """A folder, made if need be, under $PLAYDEPTH_CACHE or else the user's own cache."""
    folder = Path(os.environ.get("PLAYDEPTH_CACHE") or user_cache_path("playdepth")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
