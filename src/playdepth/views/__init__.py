"""A photo and its depth, seen from somewhere else. All that is filled in here is for pictures."""
