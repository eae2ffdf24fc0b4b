"""Other people's models and photos: finding them, reading them, and keeping them ready to draw."""
