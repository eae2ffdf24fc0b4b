"""From a source to files in a folder."""
