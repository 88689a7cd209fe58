"""The designs of Schulz-Kümpel and others (2024), on which no constant of ours was chosen."""
