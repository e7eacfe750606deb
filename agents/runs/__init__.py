"""From the calls of a part, on plain names, to runs of its model, on lists and in cases."""
