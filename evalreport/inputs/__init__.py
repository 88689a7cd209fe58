"""Tracks the files, modules and variables that a study depends on, for caching and `serve`."""
