"""Which model an agent runs, the files that it needs, and the names that it reads."""
