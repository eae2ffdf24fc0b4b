"""The stereo models, a file each."""
