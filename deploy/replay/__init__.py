"""Checking and carrying over logs while no cluster is up."""
