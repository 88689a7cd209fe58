"""Study to Dataset and Splits: reading, column types and encoding."""
