"""A first study for a data file."""
