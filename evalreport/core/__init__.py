"""What every package stands on: errors, hashing, limits, the cache and the writing of files."""
