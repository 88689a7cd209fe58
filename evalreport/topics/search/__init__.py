"""Searches: the candidates that were tried for a model, and those that won."""
