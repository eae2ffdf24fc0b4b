"""Sequences of samples with ground truth."""

from playdepth.datasets.arrays import ArrayDataset
from playdepth.datasets.dataset import LAYERS, Dataset
from playdepth.datasets.opening import open_dataset
from playdepth.datasets.writer import DatasetWriter, FrameWriter

__all__ = ["LAYERS", "ArrayDataset", "Dataset", "DatasetWriter", "FrameWriter", "open_dataset"]
