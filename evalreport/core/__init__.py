"""Shared basics: errors, hashing, size limits, the cache and the writing of files."""
