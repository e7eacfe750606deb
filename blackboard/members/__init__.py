"""Who is connected to the board, and who may be."""
