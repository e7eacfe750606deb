"""From an agent's table to its `AgentSpec`: its limits, its lists and cases, and its history."""
