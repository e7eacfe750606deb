"""What a design problem is: parameters, limits, wiring and designs."""
