"""What graded items show beyond their means."""

from evalreport.results.base import Number, Record


class WinsAndLosses(Record):
    """On how many items a model does better than the leader, worse, and the same."""

    wins: int
    losses: int
    ties: int


class Extreme(Record):
    """A count of items that always fail or always pass, with some ids if there are `examples`."""

    count: int
    ids: list[str]


class Difficulty(Record):
    """How many models pass each item."""

    metric: str
    passed_by: list[int]
    """At index k, how many items about k models pass."""
    none: Extreme
    """The items that no sample passes."""
    every: Extreme
    """The items that all samples pass."""


class Noise(Record):
    """The shares of a score's variance due to samples, to runs and to items."""

    samples: Number
    runs: float
    items: float


class Graded(Record):
    """One model's graded items."""

    samples: float
    runs: int
    against_leader: WinsAndLosses | None = None
    noise: Noise | None = None
    gap_noise: Noise | None = None
    """The same shares as `noise`, for the difference from the leader."""


class Items(Record):
    """What graded items show, on the primary metric."""

    leader: str
    groups: int | None = None
    left_out: int = 0
    """How many items were dropped because some model has no score for them."""
    models: dict[str, Graded]
    difficulty: Difficulty | None = None
    frontiers: dict[str, list[str]] = {}
    """For each cost, the models that none beats on both cost and quality, cheapest first."""
