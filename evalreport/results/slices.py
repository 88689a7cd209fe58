"""How a model does on parts of the data, from the first repeat's test rows."""

from typing import Literal

from evalreport.results.base import Number, Record

RateName = Literal["selection_rate", "recall", "false_positive_rate"]
RATES: dict[RateName, str] = {
    "selection_rate": "Selection rate",
    "recall": "Recall",
    "false_positive_rate": "False-positive rate",
}
DisparityName = Literal["selection_rate_ratio", "equalized_odds_difference"]
DISPARITIES: dict[DisparityName, str] = {
    "selection_rate_ratio": "Selection-rate ratio",
    "equalized_odds_difference": "Equalized-odds difference",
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
    unless there are two classes.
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
    """

    value: float
    low: float
    high: float
    rate: RateName
    lowest: str
    highest: str
    left_out: list[str] = []


class Slices(Record):
    """One column's slices, in the column's own order. `overall` is the same metric on them all."""

    column: str
    slices: list[Slice]
    overall: Number
    gaps: list[Gap] = []
    protected: bool = False
    disparities: dict[DisparityName, Disparity] = {}
    # Keys of the dataset's `methods`: for the primary metric, and for the rates.
    method: str | None = None
    rate_method: str | None = None
