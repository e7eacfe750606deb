"""The log: its records, and their frames on disk."""
