"""The agent process, which runs one model, and the mediator, which has none."""
