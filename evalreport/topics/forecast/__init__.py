"""Forecasts: a regression in time, by steps ahead and by series, against the naive forecast."""
