"""How a model turns columns into predictions: its coefficients, and its partial dependence."""

from typing import Literal

from evalreport.results.base import (
    CoefficientScale,
    DependenceScale,
    NoInterval,
    Number,
    Record,
    Unit,
)


class ColumnImportance(Record):
    """One column's importance."""

    column: str
    loss: Number
    """How much worse the metric gets with the column shuffled."""
    spread: Number
    least: Number
    most: Number
    low: Number = None
    high: Number = None


class Importance(Record):
    """Permutation importance, the most important column first."""

    metric: str
    columns: list[ColumnImportance]
    shuffles: int
    rows: int
    reason: str | None = None


class Term(Record):
    """One coefficient. An odds ratio is its exponential."""

    kind: Literal["intercept", "slope", "category", "missing"]
    """The `intercept`, a `slope` for one unit, a `category` against its reference (null is the
    missing category), or a `missing` number against the median."""
    column: str | None = None
    category: str | None = None
    reference: str | None = None
    estimate: Number = None
    """The coefficient in one fit, with its confidence interval from `low` to `high`."""
    low: Number = None
    high: Number = None
    no_interval: NoInterval | None = None
    """Why this term has none: other columns determine it, it separates the target, few rows or
    groups decide it, or the pipeline fixes it at 0."""
    value: Number = None
    """The mean over splits. `spread` is the standard deviation; `least` and `most`, the range,
    which is no confidence interval."""
    spread: Number = None
    least: Number = None
    most: Number = None
    splits: int = 0
    refit: Number = None
    """The coefficient in the model refitted for the final test and external sets."""


class ClassTerms(Record):
    """The terms for one class, or for a numeric target."""

    label: str | None
    terms: list[Term]


class Coefficients(Record):
    """A linear model, by original column."""

    reason: str | None = None
    scale: CoefficientScale | None = None
    equations: list[ClassTerms] = []
    against: str | None = None
    """The reference class."""
    splits: int = 0
    rows: int | None = None
    """The training rows of the fit that gives each `estimate`."""
    unit: Unit | None = None
    """What the intervals take to be independent, of which there are `units`. `copies` are rows
    with their duplicates, and `time` is a stretch of it."""
    units: int | None = None
    no_intervals: str | None = None
    """Why no term has an interval."""
    penalised: bool = False
    imputed: list[str] = []
    """Columns whose missing numbers count as the median."""
    abridged: list[str] = []
    """Columns with terms too rare to list."""


class Response(Record):
    """The mean prediction at each value of a column, with its range over the splits."""

    label: str | None
    mean: list[float]
    least: list[float]
    most: list[float]


class ColumnDependence(Record):
    """The numbers or categories at which one column was tried."""

    column: str
    numbers: list[float] = []
    categories: list[str | None] = []
    left_out: int = 0
    responses: list[Response]


class Dependence(Record):
    """Partial dependence, the most important column first."""

    reason: str | None = None
    scale: DependenceScale | None = None
    columns: list[ColumnDependence] = []
    rows: int = 0
    splits: int = 0
