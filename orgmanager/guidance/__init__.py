"""Learning which agent fails at which goal, as guidance policies and as risks."""
