"""Where a model goes wrong: the classes that it confuses, or its residuals."""

from evalreport.results.base import Number, Record


class ClassScores(Record):
    label: str
    precision: Number
    recall: Number
    f1: Number
    support: int


class Tally(Record):
    """A classifier's hits on the test rows of every repeat together. The lists go by class."""

    accuracy: Number
    recall: list[Number]
    precision: list[Number]


class ClassReport(Record):
    """Scores by class, from the first repeat's test rows, so that each row counts once."""

    classes: list[ClassScores]
    macro: ClassScores
    weighted: ClassScores
    # confusion[actual][predicted], both in the order of the dataset's classes.
    confusion: list[list[int]]
    # With weights: each cell's share of its actual class's weight.
    weighted_shares: list[list[float]] | None = None

    def share(self, actual: int, predicted: int) -> float:
        if self.weighted_shares:
            return self.weighted_shares[actual][predicted]
        return self.confusion[actual][predicted] / (self.classes[actual].support or 1)


class Histogram(Record):
    """Rows counted in bins, and those that lie `below` and `above` them all.

    With a `knee`, the bins are of even width on the scale sign(x) · log(1 + |x| / knee).
    """

    edges: list[float]
    counts: list[int]
    below: int = 0
    above: int = 0
    knee: float | None = None


class Density(Record):
    """Rows counted on a grid: each cell is (x bin, y bin, rows). Empty cells are left out.

    `outside` counts the rows off the grid. A knee is as in a `Histogram`.
    """

    x_edges: list[float]
    y_edges: list[float]
    cells: list[tuple[int, int, int]]
    outside: int = 0
    x_knee: float | None = None
    y_knee: float | None = None


class ErrorBand(Record):
    """The rows whose target lies from `low` to `high`. `bias` is their mean residual.

    An end is null where it would be the extreme of a few rows.
    """

    low: Number
    high: Number
    rows: int
    mae: Number
    rmse: Number
    bias: Number
    baseline_mae: Number = None


class Residuals(Record):
    """Actual minus predicted, on the first repeat's test rows."""

    predicted_by_actual: Density
    residual_by_predicted: Density
    histogram: Histogram
    by_size: list[ErrorBand] = []
    mae: Number = None
