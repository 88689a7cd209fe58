"""What graded items show beyond their means."""

from evalreport.results.base import Number, Record


class WinsAndLosses(Record):
    """The items on which a model does better than the leader, worse, and the same."""

    wins: int
    losses: int
    ties: int


class Extreme(Record):
    """A count of items, with the first few of their ids if the study has examples."""

    count: int
    ids: list[str]


class Difficulty(Record):
    """`passed_by[k]` items are passed by about k models, each counted for its share of passes.

    No sample of any model passes the items of `none`, and every sample passes those of `every`.
    """

    metric: str
    passed_by: list[int]
    none: Extreme
    every: Extreme


class Noise(Record):
    """The shares of a variance that more samples, more runs, and only more items would remove."""

    samples: Number
    runs: float
    items: float


class Graded(Record):
    """One model's items. `noise` is its score's, and `gap_noise` its gap's to the leader."""

    samples: float
    runs: int
    against_leader: WinsAndLosses | None = None
    noise: Noise | None = None
    gap_noise: Noise | None = None


class Items(Record):
    """On the primary metric. `left_out` counts the items that some model lacks.

    `frontiers` has, for each metric that is a cost, the models that no other betters in both that
    and the primary metric, cheapest first.
    """

    leader: str
    groups: int | None = None
    left_out: int = 0
    models: dict[str, Graded]
    difficulty: Difficulty | None = None
    frontiers: dict[str, list[str]] = {}
