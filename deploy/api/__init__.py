"""The Python API: clusters, clients and their results."""
