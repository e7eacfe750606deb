"""Gaussian processes, and the tables of effects that a search over discrete choices reads."""
