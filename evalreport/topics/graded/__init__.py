"""Graded items beyond their means: head-to-head counts, difficulty, cost and noise."""
