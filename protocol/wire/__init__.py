"""Messages, their encoding, and the connection that carries them."""
