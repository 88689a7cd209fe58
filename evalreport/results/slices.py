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
# Why each measure of disparity may be missing.
NO_DISPARITY: dict[DisparityName, str] = {
    "selection_rate_ratio": "Fewer than two slices have enough rows, or all their rows get the "
    "same prediction.",
    "equalized_odds_difference": "Fewer than two slices have enough rows of each class.",
}


class Share(Record):
    """A rate among some rows."""

    value: Number
    low: Number
    high: Number
    rows: int
    hits: int | None = None
    """How many of the rows count, unweighted."""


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


class Gap(Record):
    """A rate in the slice where it is highest, minus that where it is lowest."""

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
    """The rate that each lacks, if it has the other."""
    outcome: str | None = None
    """The class whose rates make a ratio."""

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
    slices: list[Slice]
    overall: Number
    gaps: list[Gap] = []
    protected: bool = False
    disparities: dict[DisparityName, Disparity] = {}
    """The measures that gates judge."""
    other_ratio: Disparity | None = None
    """The selection-rate ratio of the other outcome."""
    favourable: str | None = None
    method: str | None = None
    """A key of the dataset's `methods`, as is `rate_method`."""
    rate_method: str | None = None


def only(size: str) -> str:
    """Why a slice is small, where its `size` in words is the reason."""
    return f"only {size}"
