"""Fitting a candidate model on live traffic, and deciding whether it may serve."""
