"""What the mediator, the agents and the manager tell each other in a search."""
