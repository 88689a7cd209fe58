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
# Why each may be missing.
NO_DISPARITY: dict[DisparityName, str] = {
    "selection_rate_ratio": "Fewer than two slices have enough rows, or all their rows get the "
    "same prediction.",
    "equalized_odds_difference": "Fewer than two slices have enough rows of each class.",
}


class Share(Record):
    """A share of `rows`, with its interval. With no rows, it has no value."""

    value: Number
    low: Number
    high: Number
    rows: int
    # How many of them count, whatever their weights.
    hits: int | None = None


class Slice(Record):
    """`value` is the primary metric. `reason` says why it, or its interval, is null.

    A `small` slice has too few rows to rank, and `small_because` says of what. `rates` is empty
    unless there are two classes. A slice of fewer than five rows has only its count.
    """

    label: str
    rows: int
    small: bool
    small_because: str | None = None
    value: Number
    low: Number = None
    high: Number = None
    baseline: Number = None
    reason: str | None = None
    rates: dict[RateName, Share] = {}


class Gap(Record):
    """A rate in the slice where it is `highest`, minus the same where it is `lowest`.

    The interval allows for the pair having been picked among all pairs of slices.
    """

    rate: RateName
    highest: str
    lowest: str
    difference: float
    low: Number
    high: Number


class Disparity(Record):
    """How far apart slices are treated. `lowest` and `highest` are the two whose `rate` makes it.

    The interval allows for all pairs of slices. Those `left_out` have too few rows for some rate.
    A ratio is of the rates at which slices are given its `outcome`: by default, the positive class.
    """

    value: float
    low: float
    high: float
    rate: RateName
    lowest: str
    highest: str
    left_out: list[str] = []
    # Of those, the slices that still count in one rate, each with the rate that it lacks.
    lacking: dict[str, RateName] = {}
    outcome: str | None = None

    @property
    def omissions(self) -> list[str]:
        """A sentence for each way in which slices were left out."""
        sentences = []
        for rate, kept in (ODDS, ODDS[::-1]):
            if labels := [quoted(label) for label, lack in self.lacking.items() if lack == rate]:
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
    """One column's slices, in the column's own order. `overall` is the same metric on them all."""

    column: str
    slices: list[Slice]
    overall: Number
    gaps: list[Gap] = []
    protected: bool = False
    # The ratio here is that of the `favourable` class or, without one, the lower of the two.
    disparities: dict[DisparityName, Disparity] = {}
    other_ratio: Disparity | None = None
    favourable: str | None = None
    # Keys of the dataset's `methods`: for the primary metric, and for the rates.
    method: str | None = None
    rate_method: str | None = None
