"""A procedural world that renders exact ground truth."""
