"""Sequences of samples with ground truth."""

import os
from pathlib import Path

from playdepth.datasets import store
from playdepth.datasets.dataset import LAYERS, Dataset
from playdepth.datasets.writer import DatasetWriter, FrameWriter

__all__ = ["LAYERS", "Dataset", "DatasetWriter", "FrameWriter", "open_dataset"]


def open_dataset(path: str | os.PathLike[str]) -> Dataset:
    """The samples in a folder."""
    folder = Path(path).absolute()
    return Dataset(folder, "playdepth", store.find(folder), store.read_manifest(folder)["settings"])
