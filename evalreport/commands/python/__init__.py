"""`evaluate` and `compare`: the compiler as a script or a notebook calls it."""
