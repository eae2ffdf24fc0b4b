"""Scores for predictions against ground truth."""

from playdepth.evaluation.comparison import Comparison
from playdepth.evaluation.report import Report, Row
from playdepth.evaluation.run import compare, evaluate

__all__ = ["Comparison", "Report", "Row", "compare", "evaluate"]
