"""What a model returns, and the files that it can become."""
