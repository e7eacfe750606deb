"""A goal team's tables: goals, roles, what plays each role, and policies."""
