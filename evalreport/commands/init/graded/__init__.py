"""A first study for items that were graded elsewhere."""
