"""The organization manager: it reads the message stream, learns, and advises."""
