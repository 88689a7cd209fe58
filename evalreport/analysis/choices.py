"""The table of methods that a study may ask for by name."""

from collections.abc import Callable
from dataclasses import dataclass

from evalreport.analysis.evidence import Design, Evidence
from evalreport.analysis.methods import OVERLAP, Method, for_pair
from evalreport.metrics.metric import Metric


@dataclass(frozen=True)
class Choice:
    """A value of `method` in a study: what then runs, where it may, and that limit in words."""

    pick: Callable[[Evidence], Method]
    fits: Callable[[Metric, Design], bool] = lambda metric, design: True
    limit: str = ""


CHOICES = {
    "auto": Choice(for_pair),
    "overlap": Choice(
        lambda _: OVERLAP, lambda metric, _: metric.kind == "accuracy", "compares accuracy only"
    ),
}
