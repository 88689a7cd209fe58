"""Runs an experiment: plans its fits, runs them locally or on Dask, and caches the results."""
