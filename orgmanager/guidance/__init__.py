"""Learning whom not to give what, as readable policies."""
