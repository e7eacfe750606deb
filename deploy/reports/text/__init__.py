"""Text for people: numbers, tables and headings, and how a terminal shows them."""
