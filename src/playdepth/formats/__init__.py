"""Files: images, depth and disparity maps, point clouds and calibrations."""
