"""Colour and depth from running games, and from other tools' dumps."""
