"""Models ranked over a study's datasets."""

from typing import Literal

from evalreport.results.base import Number, Record
from evalreport.results.scores import Conclusion, MethodInfo, Verdict

# What the pairwise test reads: differences of scores, logarithms of their ratios, or who won.
Basis = Literal["difference", "ratio", "sign"]


class RankedModel(Record):
    """`ranks` has the model's rank on each dataset. 1 is best, and ties share their mean."""

    title: str
    mean_rank: float
    ranks: dict[str, float]


class RankedPair(Record):
    """Wins, ties and losses count datasets. Like the verdict, they are about `a`."""

    a: str
    b: str
    wins: int
    ties: int
    losses: int
    p: float
    p_adjusted: float
    verdict: Verdict


class Friedman(Record):
    """`f` is null where all datasets agree, which makes it infinite."""

    chi2: float
    f: Number
    p: float


class Ranking(Record):
    """`models` is best first, and empty if no two models share two independent datasets.

    A clique is a run of neighbours among which no pair is shown to differ.
    """

    conclusion: Conclusion
    confidence: float
    datasets: list[str] = []
    models: dict[str, RankedModel] = {}
    friedman: Friedman | None = None
    pairs: list[RankedPair] = []
    cliques: list[list[str]] = []
    basis: Basis | None = None
    method: MethodInfo | None = None
    fewest_datasets: int | None = None
    left_out: list[str] = []
