"""`evalreport init`: writes a starter study for a data file."""
