"""Revision of continuous and ordered values, by steps over every part's quoted slopes."""
