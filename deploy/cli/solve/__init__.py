"""`lteam run`, `front`, `evaluate` and `submit`."""
