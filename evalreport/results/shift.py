"""How test rows differ from training rows, and how scores move over time."""

from collections.abc import Mapping
from typing import Literal

from evalreport.results.base import Number, Record
from evalreport.results.rounding import decimals, number
from evalreport.results.wording import percent, quoted

MISSING = "(missing)"


class MissingCode(Record):
    """A number such as 0 or -9 that a `share` of the test rows hold, outside the training range."""

    value: float
    share: float


class Stability(Record):
    """How far a column has moved: its population stability index, and that index's adjusted p.

    `train` and `test` are its means or, where there is a `value`, that value's shares.
    """

    column: str
    psi: float
    p_adjusted: Number = None
    shifted: bool = False
    value: str | None = None
    train: Number = None
    test: Number = None
    missing_code: MissingCode | None = None

    def movement(self, titles: Mapping[str, str] | None = None) -> str:
        """From the training rows to the test rows, in words."""
        if self.value is None and None in (self.train, self.test):
            return "its mean rests on too few rows to be published"
        if self.value is None:
            places = min(decimals(self.train), decimals(self.test))
            return f"its mean goes from {number(self.train, places)} to {number(self.test, places)}"
        value = (titles or {}).get(self.value, self.value)
        named = "missing values go" if value == MISSING else f"{quoted(value)} goes"
        return f"{named} from {percent(self.train or 0)} to {percent(self.test or 0)}"


class Shift(Record):
    """Training rows against one set of test rows, with the features that moved most first.

    `name` is a cohort's, or a split's position. `predictions` go by model.
    """

    name: str
    title: str
    kind: Literal["cohort", "split"]
    train_rows: int
    test_rows: int
    target: Stability
    features: list[Stability]
    # How many features were tested, and how many of those have shifted.
    tested: int
    shifted: int
    predictions: dict[str, Stability] = {}

    @property
    def found(self) -> bool:
        return self.target.shifted or bool(self.shifted)


class Period(Record):
    """A stretch of time, with the `target`'s mean or share and each model's primary score.

    A period that only trains has no scores.
    """

    start: str
    end: str
    rows: int
    target: Number
    scores: dict[str, Number] = {}
