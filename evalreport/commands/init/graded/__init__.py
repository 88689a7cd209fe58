"""`evalreport init --scores`: writes a starter study for items that were graded elsewhere."""
