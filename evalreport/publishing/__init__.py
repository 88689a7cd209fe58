"""The boundary between what a build knows and what its results may hold."""
