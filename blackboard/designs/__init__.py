"""A design team's problem on the board: its cycles, its calls and its best design."""
