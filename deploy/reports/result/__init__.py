"""One result in words and tables, for the terminal, a notebook and the page."""
