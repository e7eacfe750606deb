"""Local quadratic models, for a search over numbers."""
