"""The records that travel through playdepth: a frame, its ground truth and its depth map."""
