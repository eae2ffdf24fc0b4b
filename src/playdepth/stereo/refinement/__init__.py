"""What the `refined` network sees. Training and inference both get it from here."""
