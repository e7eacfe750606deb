"""What helps to decide on a design: runners-up, the prices of limits, and fronts."""
