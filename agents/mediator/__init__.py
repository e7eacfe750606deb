"""The mediator, which schedules the agents' roles."""
