"""Reads a study's TOML file, and checks it against the schema of the study language."""
