"""The design problem as the user states it: requirements, catalogues, load cases and rules."""
