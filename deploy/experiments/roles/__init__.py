"""The study of learned roles, after the L-TEAM paper."""
