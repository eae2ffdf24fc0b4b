"""Files, folders, videos and cameras, as frames."""
