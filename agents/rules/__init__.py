"""Rules: evaluating them, narrowing the choices by them, and repairing a design that breaks one."""
