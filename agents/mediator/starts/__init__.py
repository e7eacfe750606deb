"""The designs that a search starts from: new ones, given ones, and those of earlier problems."""
