"""Whether a matched pair can be believed."""
