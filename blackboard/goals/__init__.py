"""Goal problems on the board."""
