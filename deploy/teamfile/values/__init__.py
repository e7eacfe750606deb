"""Single values as users write them: numbers, units, ranges and choices."""
