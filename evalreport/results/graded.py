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
    """The shares of a score's variance due to samples, to runs, to labels and to items."""

    samples: Number
    runs: float
    items: float
    labels: float = 0
    """The share that gold labels on every answer would remove."""


class Measured(Record):
    """A value, with its interval if it has one."""

    value: Number
    low: Number = None
    high: Number = None


class JudgedModel(Record):
    """A judge's grades of one model, against its gold labels. Too few labels give only `raw`."""

    labels: int
    """How many of its answers have a gold label."""
    raw: Measured
    """Its score by the judge alone."""
    bias: Measured | None = None
    """`raw` less the corrected score. The intervals hold for all models together."""
    agreement: Measured | None = None
    """For passes: the share of the labels that the judge agrees with."""
    kappa: Measured | None = None
    """For passes: Cohen's kappa."""
    correlation: Measured | None = None
    """For marks: Pearson's correlation with the labels."""


class Judge(Record):
    """The judge behind a metric that gold labels correct."""

    gold: str
    """The column of the labels."""
    shared: bool
    """Whether the models are judges of the same answers."""
    models: dict[str, JudgedModel]
    uncorrected: list[str] = []
    """The metrics that read the same grades, and have no `gold`."""


class Graded(Record):
    """One model's graded items."""

    samples: float
    runs: int
    against_leader: WinsAndLosses | None = None
    noise: Noise | None = None
    gap_noise: Noise | None = None
    """The same shares as `noise`, for the difference from the leader."""


class Items(Record):
    """What graded items show, on the primary metric. Counts of items go by a judge's own grades."""

    leader: str
    groups: int | None = None
    left_out: int = 0
    """How many items were dropped because some model has no score for them."""
    models: dict[str, Graded]
    difficulty: Difficulty | None = None
    frontiers: dict[str, list[str]] = {}
    """For each cost, the models that none beats on both cost and quality, cheapest first."""
    judges: dict[str, Judge] = {}
    """By each metric that has `gold`."""
