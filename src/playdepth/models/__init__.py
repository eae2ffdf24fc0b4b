"""Model files: their cards, their sessions, and other people's weights."""
