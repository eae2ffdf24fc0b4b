"""Scores for predictions against ground truth."""
