"""A rig from shots of a printed board."""
