"""Depth from two views. Start at `pipeline.py`; each stage is a folder beside it."""
