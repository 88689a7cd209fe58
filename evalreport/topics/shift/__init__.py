"""Shift: how far test rows have moved from training rows, and scores over time."""
