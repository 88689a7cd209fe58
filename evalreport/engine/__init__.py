"""Dataset and models to predictions: the plan, the worker and what runs it."""
