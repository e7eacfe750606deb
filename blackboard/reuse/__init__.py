"""The calls of finished problems, kept for later ones."""
