"""What graded items show beyond their means."""

from evalreport.results.base import Number, Record


class WinsAndLosses(Record):
    """On how many items a model does better than the leader, worse, and the same."""

    wins: int
    losses: int
    ties: int


class Extreme(Record):
    """A count of items, with some ids if the study has `examples`."""

    count: int
    ids: list[str]


class Difficulty(Record):
    """How many models pass each item."""

    metric: str
    passed_by: list[int]
    """At position k, the items that about k models pass."""
    none: Extreme
    """The items that no sample passes."""
    every: Extreme
    """The items that all samples pass."""


class Noise(Record):
    """The shares of a variance that more samples, more runs, and only more items would remove."""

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
    """As `noise`, for its gap to the leader."""


class Items(Record):
    """What graded items show, on the primary metric."""

    leader: str
    groups: int | None = None
    left_out: int = 0
    """How many items some model lacks."""
    models: dict[str, Graded]
    difficulty: Difficulty | None = None
    frontiers: dict[str, list[str]] = {}
    """For each cost, the models that none beats on both cost and quality, cheapest first."""
