"""Predicting the risk and the expense of a try from all of a goal's parameters."""
