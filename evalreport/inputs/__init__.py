"""What a study depends on, for the cache, `serve` and Dask alike."""
