"""Parses cells into numbers, categories, dates and the steps of a forecast."""
