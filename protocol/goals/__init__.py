"""Goals, their assignments, and the policies that guide them."""
