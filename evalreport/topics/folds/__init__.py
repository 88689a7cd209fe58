"""Scores that were computed elsewhere: one for each fold, or one for each model."""
