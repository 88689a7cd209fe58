"""Reads a study's tables and makes a Dataset of them."""
