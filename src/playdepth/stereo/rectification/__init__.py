"""Warping two views so that their epipolar lines are their rows. `rectifier` is the way in."""
