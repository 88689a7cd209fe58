"""How a model turns columns into predictions: its coefficients, and its partial dependence."""

from typing import Literal

from evalreport.results.base import Number, Record

# What a linear model's terms add up to. A "score" is a decision function that is no log odds.
CoefficientScale = Literal["target", "log_target", "log_odds", "score"]
# A "share" is that of the rows that are predicted as a class, by a model without probabilities.
DependenceScale = Literal["target", "probability", "share"]


class ColumnImportance(Record):
    """A column's importance: `loss` is how much worse the metric gets with it shuffled.

    `spread`, `least` and `most` are the standard deviation and range over splits and shuffles.
    """

    column: str
    loss: Number
    spread: Number
    least: Number
    most: Number
    low: Number = None
    high: Number = None


class Importance(Record):
    """Permutation importance on the first repeat's test rows, the most important column first.

    Each column is shuffled `shuffles` times in each split, over `rows` test rows in all.
    """

    metric: str
    columns: list[ColumnImportance]
    shuffles: int
    rows: int
    reason: str | None = None


class Term(Record):
    """A coefficient's mean `value` over the `splits` that learnt it.

    `spread`, `least` and `most` are its standard deviation and range over them, and no interval.
    `refit` is its value in the one fit that the final test set and external sets judge.

    A "slope" is for one unit of the column. A "category" is against the `reference` category, and
    None stands for the missing one. "missing" is for a missing number, against the median.
    """

    kind: Literal["intercept", "slope", "category", "missing"]
    column: str | None = None
    category: str | None = None
    reference: str | None = None
    value: Number = None
    spread: Number = None
    least: Number = None
    most: Number = None
    splits: int = 0
    refit: Number = None


class ClassTerms(Record):
    """The terms for the class with that `label`, or for a numeric target."""

    label: str | None
    terms: list[Term]


class Coefficients(Record):
    """A linear model by original column, or the `reason` why it cannot be given so.

    Each equation is for its class `against` that one, if there is one. `imputed` has the columns
    whose missing numbers count as the median, and `abridged` those with terms too rare to list.
    """

    reason: str | None = None
    scale: CoefficientScale | None = None
    equations: list[ClassTerms] = []
    against: str | None = None
    splits: int = 0
    penalised: bool = False
    imputed: list[str] = []
    abridged: list[str] = []


class Response(Record):
    """The mean prediction at each value of a column, with its range over the splits."""

    label: str | None
    mean: list[float]
    least: list[float]
    most: list[float]


class ColumnDependence(Record):
    """A column at some `numbers` or else `categories`, with so many categories `left_out`."""

    column: str
    numbers: list[float] = []
    categories: list[str | None] = []
    left_out: int = 0
    responses: list[Response]


class Dependence(Record):
    """Partial dependence on so many test `rows` of the first repeat, the top column first."""

    reason: str | None = None
    scale: DependenceScale | None = None
    columns: list[ColumnDependence] = []
    rows: int = 0
    splits: int = 0
