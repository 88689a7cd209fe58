"""Models ranked over a study's datasets."""

import math
from typing import Literal

from evalreport.results.base import Number, Record
from evalreport.results.rounding import number
from evalreport.results.scores import Conclusion, MethodInfo, Verdict, alpha_of

# What the pairwise test compares: differences of scores, their log ratios, or only who won.
Basis = Literal["difference", "ratio", "sign"]


class RankedModel(Record):
    """A model's rank on each dataset. 1 is best, and ties share their mean."""

    title: str
    mean_rank: float
    ranks: dict[str, float]


class RankedPair(Record):
    """On how many datasets `a` wins, ties and loses against `b`."""

    a: str
    b: str
    wins: int
    ties: int
    losses: int
    p: float
    p_adjusted: float
    verdict: Verdict


class Friedman(Record):
    """Friedman's test, with Iman and Davenport's `f`."""

    chi2: float
    f: Number
    p: float


class Ranking(Record):
    """Models ranked over the datasets, best first."""

    conclusion: Conclusion
    confidence: float
    """The highest of the datasets' levels."""
    datasets: list[str] = []
    models: dict[str, RankedModel] = {}
    friedman: Friedman | None = None
    """Null with two models."""
    pairs: list[RankedPair] = []
    cliques: list[list[str]] = []
    """Groups of models, adjacent in rank, with no significant difference between them."""
    basis: Basis | None = None
    """Whether the pairwise test uses scores' differences, ratios or signs."""
    method: MethodInfo | None = None
    fewest_datasets: int | None = None
    """The fewest datasets with which a pair could differ significantly."""
    left_out: list[str] = []

    @property
    def has_enough_datasets(self) -> bool:
        """Whether any pair could differ significantly."""
        return self.fewest_datasets is not None and len(self.datasets) >= self.fewest_datasets

    @property
    def ranks_differ(self) -> bool:
        """Whether Friedman's test lets pairs be told apart. Two models need no such test."""
        return not self.friedman or self.friedman.p <= alpha_of(self.confidence)

    def mean_rank_text(self, model: str) -> str:
        """A mean rank, with the places to show the least difference: half a rank on one dataset."""
        places = max(2, math.ceil(math.log10(2 * len(self.datasets))))
        return number(self.models[model].mean_rank, places)
