"""Everything on a model's card."""

from typing import Literal

from evalreport.results.base import Params, Record
from evalreport.results.cohorts import FINAL
from evalreport.results.curves import Curves
from evalreport.results.explain import Coefficients, Dependence, Importance
from evalreport.results.findings import Void
from evalreport.results.learning import LearningCurve
from evalreport.results.mistakes import ClassReport, Residuals, Tally
from evalreport.results.scores import Score
from evalreport.results.search import Search
from evalreport.results.slices import Slices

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
    # Whether its fits used the dataset's weights. It is null without weights, or without fits.
    fitted_with_weights: bool | None = None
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
