"""Depth for videos and live cameras."""
