"""Runs that are spread over a Dask cluster."""
