"""The Results model, which is results.json."""

from evalreport.results.study import Results, load_results

__all__ = ["Results", "load_results"]
