"""Predictions to Results: scores, curves and comparisons."""
