"""Rules: evaluating them, narrowing the choices by them, and mending a design that breaks one."""
