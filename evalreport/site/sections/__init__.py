"""The sections that belong to no topic. `site/outline.py` puts them in order."""
