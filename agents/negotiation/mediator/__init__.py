"""How the mediator runs a negotiation."""
