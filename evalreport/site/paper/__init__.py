"""A paper's files: figures, tables and a methods paragraph."""
