"""Everything on a model's card."""

from typing import Literal

from evalreport.results.base import Params, Record
from evalreport.results.cohorts import FINAL
from evalreport.results.curves import Curves
from evalreport.results.explain import Coefficients, Dependence, Importance
from evalreport.results.findings import Void
from evalreport.results.learning import LearningCurve
from evalreport.results.mistakes import ClassReport, Residuals, Tally
from evalreport.results.quantiles import QuantileCheck
from evalreport.results.runs import TrainingRuns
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


def refit_words(*, has_final: bool) -> str:
    """What a sentence calls the fit that the final test set, or else the external sets, judge."""
    judges = "the final test judges" if has_final else "external validation judges"
    return f"the fit that {judges} and “evalreport fit” saves"


class Card(Record):
    """The written sections of a card, as Markdown."""

    summary: str | None = None
    intended_use: str | None = None
    out_of_scope: str | None = None
    limitations: str | None = None
    ethics: str | None = None
    owners: str | None = None
    version: str | None = None
    license: str | None = None


class Step(Record):
    """One stage of a pipeline."""

    name: str
    estimator: str
    role: Literal["encoding", "transformer", "sampler", "estimator"]
    params: Params = {}
    defaults: Params = {}
    """The parameters that the study does not set."""
    column: str | None = None
    """The column that an encoder is for."""
    printed: str | None = None
    """The `repr` of an estimator that came from a factory or a file."""


class Threshold(Record):
    """The probability or decision score from which a row counts as positive."""

    scale: Literal["probability", "score"]
    value: float
    metric: str | None = None
    chosen: list[float] = []
    """Each split's threshold, if tuned. `value` is their median."""
    final_test: float | None = None
    """If tuned: that of the fit that the final test set or external sets judge."""
    at_most: bool = False
    """Whether scores at or below it are the positive ones."""


class Timing(Record):
    """Mean seconds for one split without tuning, and the total over all fits.

    A blend has the sums of its members' means, and no fits of its own.
    """

    fit: float
    predict: float
    total: float
    fits: int


class Validation(Record):
    """A model's results on the final test set or an external set."""

    reason: str | None = None
    metrics: dict[str, Score] = {}
    runs: TrainingRuns | None = None
    class_report: ClassReport | None = None
    residuals: Residuals | None = None
    curves: Curves | None = None
    quantiles: QuantileCheck | None = None
    slices: list[Slices] = []


class ModelResult(Record):
    """Everything on a model's card."""

    title: str = ""
    status: Literal["ok", "failed"]
    error: str | None = None
    void: list[Void] = []
    """Why its scores are invalid, or empty."""
    card: Card = Card()
    features: list[str] = []
    pipeline: list[Step] = []
    blend: dict[str, float] = {}
    """For a blend: each member's share. A blend among them is replaced by its own members."""
    metrics: dict[str, Score] = {}
    """Empty if the model failed."""
    runs: TrainingRuns | None = None
    """For predictions of several runs. Class scores, counts and curves are then their means."""
    final_test: dict[str, Score] | None = None
    """The same as `final.metrics`."""
    final: Validation | None = None
    external: dict[str, Validation] = {}
    tally: Tally | None = None
    class_report: ClassReport | None = None
    residuals: Residuals | None = None
    """For regression with at least ten test rows."""
    curves: Curves | None = None
    quantiles: QuantileCheck | None = None
    slices: list[Slices] = []
    importance: Importance | None = None
    coefficients: Coefficients | None = None
    dependence: Dependence | None = None
    search: Search | None = None
    threshold: Threshold | None = None
    fitted_with_weights: bool | None = None
    """Whether its fits used the dataset's weights. Null without weights, or without fits."""
    rounds: list[int] = []
    """The rounds that early stopping kept in each split."""
    refit_rounds: int | None = None
    """The rounds that it kept in the fit that the final test set or external sets judge."""
    learning_curve: LearningCurve | None = None
    timing: Timing | None = None
    """Null for a model trained elsewhere, and for a blend with one."""
    command: str | None = None
    """The command that fits it for use."""
    notes: list[str] = []
    """Facts for the card, such as what the baseline predicts."""

    def validation(self, cohort: str) -> Validation:
        """The model's results on a cohort. They are empty if it failed."""
        return (self.final if cohort == FINAL else self.external.get(cohort)) or Validation()
