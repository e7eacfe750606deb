"""The roles that an agent plays in a design team."""
