"""Every model, by its name or its file."""
