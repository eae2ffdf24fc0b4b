"""Dumps made on Windows and by simulators. Each format is a module with a `find` function."""

FORMATS = ("gtav", "reshade", "carla", "airsim", "raw")
