"""Feature importance, coefficients and partial dependence, computed on each fitted model."""
