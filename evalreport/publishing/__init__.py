"""Redacts rare data values, secrets and local paths from what is published."""
