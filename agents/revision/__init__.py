"""The revise role: improving acceptable designs and repairing near misses."""
