"""Procedural tiling textures."""
