"""Everything on a model's card."""

from typing import Literal

from pydantic import JsonValue

from evalreport.results.base import Number, Record, TunerName
from evalreport.results.cohorts import FINAL
from evalreport.results.curves import Curves
from evalreport.results.explanations import Coefficients, Dependence
from evalreport.results.findings import Void
from evalreport.results.scores import Score
from evalreport.results.slices import Slices

Params = dict[str, JsonValue]


# The sections that every card should have, with their titles.
SECTIONS = {
    "intended_use": "Intended use",
    "out_of_scope": "Out of scope",
    "limitations": "Limitations",
    "ethics": "Ethical considerations",
    "owners": "Owners",
}


class Card(Record):
    """The authored sections, as Markdown."""

    summary: str | None = None
    intended_use: str | None = None
    out_of_scope: str | None = None
    limitations: str | None = None
    ethics: str | None = None
    owners: str | None = None
    version: str | None = None
    license: str | None = None


class Step(Record):
    """One stage of a pipeline, with the parameters that the study sets and those it leaves."""

    name: str
    estimator: str
    role: Literal["encoding", "transformer", "sampler", "estimator"]
    params: Params = {}
    defaults: Params = {}
    # The column that an encoder is for.
    column: str | None = None
    # What a factory returned or a file held, as Python prints it or in outline.
    printed: str | None = None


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


class Reading(Record):
    """What a learning curve shows, in a sentence. `overfits` can hold with any `trend`."""

    trend: Literal["rising", "level", "falling", "unclear"]
    overfits: bool
    text: str


class LearningCurve(Record):
    """The primary metric by training rows. Times are mean seconds for one split.

    A size that could not be fitted has nulls, and its reason in `errors`.
    """

    sizes: list[int]
    train: list[Number]
    test: list[Number]
    test_low: list[Number]
    test_high: list[Number]
    fit_time: list[Number]
    predict_time: list[Number]
    errors: list[str | None]
    reading: Reading | None = None


class CandidateScore(Record):
    """A search's candidate, with its mean `score` and `spread` over all inner folds.

    It has neither unless every split tried it on all rows. Its times are of such trials alone.
    """

    params: Params
    score: Number
    spread: Number
    rank: int | None
    wins: int
    fit_time: Number
    fit_time_spread: Number
    predict_time: Number
    predict_time_spread: Number
    error: str | None = None


class SearchRung(Record):
    """What one split tried on the same rows: a `share` of its inner folds' training rows.

    `candidates` are places among the search's, in the order tried. A failure's score is null.
    """

    share: float
    train_rows: int
    validation_rows: int
    folds: int
    candidates: list[int]
    scores: list[Number]


class Search(Record):
    """A search: `chosen` is each outer split's winner, and `best_inner` their mean inner score."""

    kind: Literal["grid", "random"]
    metric: str
    inner: str
    candidates: list[CandidateScore]
    chosen: list[Params]
    recommended: Params
    best_inner: Number
    # The outer, honest score on the search's metric.
    nested: Number = None
    # Whether candidates shared fits, so that each one's times are its part of those.
    times_estimated: bool = False
    method: TunerName = "exhaustive"
    # Unless it is exhaustive: each outer split's, from the fewest rows to all of them.
    rungs: list[list[SearchRung]] = []
    # How many candidates TPE draws at random before it proposes its own.
    startup: int | None = None

    @property
    def tried(self) -> int:
        """The most candidates that one split tried."""
        return max((len(rungs[0].candidates) for rungs in self.rungs), default=len(self.candidates))

    @property
    def halved(self) -> bool:
        """Whether some split began on a subset of its rows."""
        return any(len(rungs) > 1 for rungs in self.rungs)

    @property
    def alike(self) -> bool:
        """Whether every split tried every candidate on all rows, so that mean scores rank them."""
        return all(len(rungs[-1].candidates) == len(self.candidates) for rungs in self.rungs)


class Threshold(Record):
    """A row counts as positive if its probability, or its decision score, is at least this.

    If it was tuned for a `metric`, `chosen` has each split's, and `value` is their median.
    """

    scale: Literal["probability", "score"]
    value: float
    metric: str | None = None
    chosen: list[float] = []
    final_test: float | None = None


class Timing(Record):
    """Mean seconds for one split, without tuning; `total` covers every fit of the model."""

    fit: float
    predict: float
    total: float
    fits: int


class Validation(Record):
    """A model that was fitted once, on the final test set or an external set.

    `reason` says why it has no scores there.
    """

    reason: str | None = None
    metrics: dict[str, Score] = {}
    class_report: ClassReport | None = None
    residuals: Residuals | None = None
    curves: Curves | None = None
    slices: list[Slices] = []


class ModelResult(Record):
    title: str = ""
    status: Literal["ok", "failed"]
    error: str | None = None
    # Why its scores do not measure what they claim. Whatever judges a model reads this.
    void: list[Void] = []
    card: Card = Card()
    features: list[str] = []
    pipeline: list[Step] = []
    metrics: dict[str, Score] = {}
    final_test: dict[str, Score] | None = None
    final: Validation | None = None
    external: dict[str, Validation] = {}
    tally: Tally | None = None
    class_report: ClassReport | None = None
    residuals: Residuals | None = None
    curves: Curves | None = None
    slices: list[Slices] = []
    importance: Importance | None = None
    coefficients: Coefficients | None = None
    dependence: Dependence | None = None
    search: Search | None = None
    threshold: Threshold | None = None
    # The boosting rounds that early stopping kept in each split.
    rounds: list[int] = []
    learning_curve: LearningCurve | None = None
    timing: Timing | None = None
    # The command that fits it for use.
    command: str | None = None
    # Plain facts that a reader of the card needs, such as what the baseline predicts.
    notes: list[str] = []

    def validation(self, cohort: str) -> Validation:
        """On that cohort. It is empty if the model failed."""
        return (self.final if cohort == FINAL else self.external.get(cohort)) or Validation()
