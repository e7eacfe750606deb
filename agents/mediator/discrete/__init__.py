"""The search over catalogue rows, sizes and other discrete choices."""
