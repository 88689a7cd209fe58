"""How test rows differ from training rows, and how scores move over time."""

from collections.abc import Mapping
from typing import Literal

from evalreport.results.base import Number, Record
from evalreport.results.rounding import decimals, number
from evalreport.results.wording import percent, quoted

MISSING = "(missing)"


class MissingCode(Record):
    """A likely missing-value code, such as -9, in test rows and outside the training range."""

    value: float
    share: float


class Stability(Record):
    """How far a column has moved from the training rows to the test rows."""

    column: str
    psi: float
    """The population stability index."""
    p_adjusted: Number = None
    shifted: bool = False
    value: str | None = None
    """The category whose shares are `train` and `test`. If null, those are means."""
    train: Number = None
    test: Number = None
    missing_code: MissingCode | None = None

    def movement(self, titles: Mapping[str, str] | None = None) -> str:
        """How the column changed from the training rows to the test rows, in words."""
        if self.value is None and None in (self.train, self.test):
            return "its mean rests on too few rows to be published"
        if self.value is None:
            places = min(decimals(self.train), decimals(self.test))
            return f"its mean goes from {number(self.train, places)} to {number(self.test, places)}"
        value = (titles or {}).get(self.value, self.value)
        named = "missing values go" if value == MISSING else f"{quoted(value)} goes"
        return f"{named} from {percent(self.train or 0)} to {percent(self.test or 0)}"


class Shift(Record):
    """The training rows against one set of test rows."""

    name: str
    """A cohort's name, or a split's position."""
    title: str
    kind: Literal["cohort", "split"]
    train_rows: int
    test_rows: int
    target: Stability
    features: list[Stability]
    """The features that moved most."""
    tested: int
    """How many features were tested."""
    shifted: int
    predictions: dict[str, Stability] = {}
    """By model."""

    @property
    def found(self) -> bool:
        """Whether the target or any feature has shifted."""
        return self.target.shifted or bool(self.shifted)


class Period(Record):
    """A stretch of time, with the target's mean or share and each model's primary score."""

    start: str
    end: str
    rows: int
    target: Number
    scores: dict[str, Number] = {}
