"""Explanations: permutation importance, coefficients and partial dependence."""
