"""Statistical inference: from scores to intervals, tests and verdicts."""
