"""Reads predictions that were made outside evalreport, and joins them to a dataset's rows."""
