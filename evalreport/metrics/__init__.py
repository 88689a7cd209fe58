"""Metrics: each computes a score from the true and predicted values of some rows."""
