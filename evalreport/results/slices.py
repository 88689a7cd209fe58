"""How a model does on parts of the data, from the first repeat's test rows."""

from typing import Literal

from evalreport.results.base import Number, Record
from evalreport.results.gates import DisparityName
from evalreport.results.wording import joined, quoted

RateName = Literal["selection_rate", "recall", "false_positive_rate"]
RATES: dict[RateName, str] = {
    "selection_rate": "Selection rate",
    "recall": "Recall",
    "false_positive_rate": "False-positive rate",
}
# The rates that equalized odds compares.
ODDS: tuple[RateName, RateName] = ("recall", "false_positive_rate")


class Share(Record):
    """A rate, with its interval and its denominator, `rows`."""

    value: Number
    low: Number
    high: Number
    rows: int
    hits: int | None = None
    """The rate's numerator, in unweighted rows."""


class Slice(Record):
    """The primary metric on one slice."""

    label: str
    rows: int
    small: bool
    """Whether it has too few rows to rank."""
    small_because: str | None = None
    value: Number
    low: Number = None
    high: Number = None
    baseline: Number = None
    reason: str | None = None
    rates: dict[RateName, Share] = {}
    """The selection rate is the share of rows that are predicted to be of the positive class."""
    true_rate: Share | None = None
    """The share of rows that are of the positive class."""


class Gap(Record):
    """A rate's highest value among the slices minus its lowest."""

    rate: RateName
    highest: str
    lowest: str
    difference: float
    low: Number
    high: Number


class Disparity(Record):
    """How differently the `lowest` and `highest` slices are treated."""

    value: float
    low: float
    high: float
    rate: RateName
    lowest: str
    highest: str
    left_out: list[str] = []
    """The slices with too few rows for some rate."""
    lacking: dict[str, RateName] = {}
    """By slice: which of recall and false-positive rate is missing, where only one is."""
    outcome: str | None = None
    """The class whose selection rates are compared."""

    @property
    def omissions(self) -> list[str]:
        """A sentence for each way in which slices were left out."""
        sentences = []
        for rate, kept in (ODDS, ODDS[::-1]):
            labels = [quoted(label) for label, lack in self.lacking.items() if lack == rate]
            if labels:
                has, its = ("has", "its") if len(labels) == 1 else ("have", "their")
                sentences.append(
                    f"{joined(labels, 'slices')} {has} no {RATES[rate].lower()} to compare, for "
                    f"lack of {'positive' if rate == 'recall' else 'negative'} rows, so only "
                    f"{its} {RATES[kept].lower()} counts."
                )
        return sentences + too_small([x for x in self.left_out if x not in self.lacking])


def too_small(labels: list[str]) -> list[str]:
    """The sentence that names the slices that were not judged at all, if there are any."""
    return [f"Too small to judge: {joined([*map(quoted, labels)], 'slices')}."] if labels else []


class Slices(Record):
    """The slices of one column."""

    column: str
    intersection: bool = False
    """Whether it crosses several columns."""
    slices: list[Slice]
    overall: Number
    gaps: list[Gap] = []
    protected: bool = False
    disparities: dict[DisparityName, Disparity] = {}
    """The measures that gates judge."""
    reasons: dict[DisparityName, str] = {}
    """Why each of the others could not be measured, where there are rates."""
    other_ratio: Disparity | None = None
    """The selection-rate ratio for the class that `disparities` does not use."""
    favourable: str | None = None
    method: str | None = None
    """A key of the dataset's `methods`, as is `rate_method`."""
    rate_method: str | None = None

    @property
    def has_fairness(self) -> bool:
        """Whether the column is protected, and its slices have rates to compare."""
        return self.protected and self.rate_method is not None

    def why_no(self, measure: DisparityName) -> str:
        """The sentence on why a measure of disparity is missing."""
        return self.reasons.get(measure, "It could not be measured on these slices.")


def too_few_text(size: str) -> str:
    """Formats `Slice.small_because`, as in "only 4 rows"."""
    return f"only {size}"
