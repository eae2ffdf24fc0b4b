"""Scores for predictions against ground truth."""

from playdepth.evaluation.report import Report, Row
from playdepth.evaluation.run import evaluate

__all__ = ["Report", "Row", "evaluate"]
