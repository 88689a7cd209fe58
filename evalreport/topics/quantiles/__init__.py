"""Quantiles: whether a regression's prediction intervals hold what they claim to."""
