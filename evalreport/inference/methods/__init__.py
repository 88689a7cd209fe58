"""The methods for intervals and tests, each in one file with its citation."""
