"""Sequences of samples with ground truth."""
