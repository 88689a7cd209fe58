"""Learners: the kinds of model that a study can name, and how each is fitted and predicts."""
