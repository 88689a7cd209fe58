"""A paper's files: its figures and tables."""
