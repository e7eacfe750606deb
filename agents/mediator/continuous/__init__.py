"""The search over numbers, by trust-region steps on the parts' quadratic models."""
