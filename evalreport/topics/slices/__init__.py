"""Slices and fairness: how models do on parts of the data, and how far apart they treat them."""
