"""The work of each command but `build`, apart from its arguments and printing."""
