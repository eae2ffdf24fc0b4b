"""Making rendered frames as varied as real ones.

`windows` moves pixels, and the camera with them. `photometric` changes a batch's colours on the
training device. `stereo` does both to a pair before it is matched. What a lens and a sensor do is
defined in `world.camera_effects`, which the renderer uses too.
"""
