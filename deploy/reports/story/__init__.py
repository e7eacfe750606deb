"""How a result came about: who did what, in order."""
