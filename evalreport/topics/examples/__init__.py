"""Examples: the rows that a study publishes, where models fail and where they differ."""
