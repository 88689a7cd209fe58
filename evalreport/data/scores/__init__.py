"""Reads items that were graded elsewhere: tables of scores, and the logs of evaluation tools."""
