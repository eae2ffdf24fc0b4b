"""Recipes, the one training loop, and export to a model file."""
