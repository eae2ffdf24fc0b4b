"""Depth from one image. Start at `pipeline.py`; each model is a file beside it."""
