"""Measurements of the product. They are not part of the installed package."""
