"""Explaining each agent's failures by a few faults, each of which becomes a policy."""
