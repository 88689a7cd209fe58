"""Metrics: each turns the truth about some rows, and a prediction for them, into a score."""
