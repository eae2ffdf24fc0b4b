"""The unit shapes that every object is assembled from."""
