"""The shared vocabulary: parameters, limits, goals, policies, messages and log records."""
