"""Surrogates: estimates of one part's results, which its agent fits to its own calls."""
