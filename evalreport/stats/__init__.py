"""Formulas of confidence intervals and statistical tests, on plain arrays."""
