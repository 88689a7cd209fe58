"""Training runs: the scores of each, for a model that was trained several times elsewhere."""
