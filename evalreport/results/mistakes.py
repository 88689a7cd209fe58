"""Where a model goes wrong: the classes that it confuses, or its residuals."""

from evalreport.results.base import Number, Record


class ClassScores(Record):
    """The scores of one class, or their average."""

    label: str
    precision: Number
    recall: Number
    f1: Number
    support: int


class Rate(Record):
    """A share of some rows, with its interval."""

    value: float
    low: Number = None
    high: Number = None


class Tally(Record):
    """A classifier's accuracy, and recall and precision by class, over all repeats."""

    accuracy: Number
    recall: list[Number]
    precision: list[Number]
    label: str | None = None
    """The positive class or, with more classes, the one with the lowest recall."""
    share: Number = None
    """That class's share of the test rows, or of their weight."""
    found: Rate | None = None
    """That class's recall."""
    false_alarms: Rate | None = None
    """With two classes: the share of the other class that is flagged."""
    right: Rate | None = None
    """With more classes: the accuracy."""
    is_scored: bool = False
    """Whether the primary metric scores these answers, and not probabilities or ranks."""


class ClassReport(Record):
    """Scores by class, on the first repeat's test rows."""

    classes: list[ClassScores]
    macro: ClassScores
    weighted: ClassScores
    confusion: list[list[int]]
    """Rows by actual class, then by predicted class."""
    weighted_shares: list[list[float]] | None = None
    """With weights: each cell's share of its actual class."""

    def share(self, actual: int, predicted: int) -> float:
        """The share of an actual class's rows or weight that was predicted as a class."""
        if self.weighted_shares:
            return self.weighted_shares[actual][predicted]
        return self.confusion[actual][predicted] / (self.classes[actual].support or 1)


class Histogram(Record):
    """Row counts in bins that include their lower edge, and `below` and `above` all bins."""

    edges: list[float]
    counts: list[int]
    below: int = 0
    above: int = 0
    knee: float | None = None
    """If set, the bins are even on the scale sign(x) · log(1 + |x| / knee)."""


class Density(Record):
    """A two-dimensional histogram of rows. Each knee is as in `Histogram`."""

    x_edges: list[float]
    y_edges: list[float]
    cells: list[tuple[int, int, int]]
    """The x bin, y bin and rows of each cell that has any."""
    outside: int = 0
    x_knee: float | None = None
    y_knee: float | None = None


class ErrorBand(Record):
    """Errors on the rows whose target lies from `low` to `high`. An open end is null."""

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
