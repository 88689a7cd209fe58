"""Reads files into raw tables of cells, whose columns have no type yet."""
