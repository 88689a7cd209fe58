"""Turns predictions into results: test sets, scores, the decision, rankings and checks."""
