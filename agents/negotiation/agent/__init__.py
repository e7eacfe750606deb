"""What an agent does in its turn of a negotiation."""
