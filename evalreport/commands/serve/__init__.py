"""Serves a site, and rebuilds it on a change."""
