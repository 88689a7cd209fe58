"""How test rows differ from training rows, and how scores move over time."""

from collections.abc import Mapping
from typing import Literal

from evalreport.results.base import Number, Record
from evalreport.results.rounding import MOST_PLACES, decimals, number
from evalreport.results.wording import percent, quoted

MISSING = "(missing)"
# The usual threshold of a large population stability index.
LARGE_PSI = 0.25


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
    """Null if it was not tested."""
    shifted: bool = False
    value: str | None = None
    """The category whose shares are `train` and `test`. If null, those are means."""
    train: Number = None
    test: Number = None
    reshaped: bool = False
    """Whether the mean moved too little to explain the index."""
    missing_code: MissingCode | None = None

    def movement(self, titles: Mapping[str, str] | None = None) -> str:
        """How the column changed from the training rows to the test rows, in words."""
        if self.value is None and None in (self.train, self.test):
            return "its mean rests on too few rows to be published"
        before, after = self.figures
        if self.value is None:
            subject = "its mean"
        elif self.value == MISSING:
            subject = "the share of missing values"
        else:
            subject = quoted((titles or {}).get(self.value, self.value))
        move = f"stays at {before}" if before == after else f"goes from {before} to {after}"
        shape = ", and its shape changes" if self.reshaped else ""
        return f"{subject} {move}{shape}"

    @property
    def figures(self) -> tuple[str, str]:
        """`train` and `test` as text. Means that explain a shift never print alike."""
        if self.value is not None:
            return percent(self.train or 0), percent(self.test or 0)
        places = min(decimals(self.train), decimals(self.test))
        while self.shifted and not self.reshaped and places < MOST_PLACES:
            if number(self.train, places) != number(self.test, places):
                break
            places += 1
        return number(self.train, places), number(self.test, places)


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
    final: bool = False
    """Whether its rows are of the final test set."""
