"""The study language, table by table."""
