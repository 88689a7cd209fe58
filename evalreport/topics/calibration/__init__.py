"""Calibration: whether a classifier's probabilities mean what they say."""
