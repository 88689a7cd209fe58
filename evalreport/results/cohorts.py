"""Cohorts: the final test set, the external sets, and the rows that models were fitted on."""

from evalreport.results.base import Number, Record
from evalreport.results.scores import Comparison

FINAL = "final"


class Profile(Record):
    """A column in one cohort: its mean and standard deviation, or its commonest values' counts."""

    name: str
    missing: int
    mean: Number = None
    std: Number = None
    counts: dict[str, int] = {}


class Cohort(Record):
    """The development rows, the final test set or an external set. Counts are unweighted."""

    title: str
    rows: int
    rows_without_target: int = 0
    groups: int | None = None
    weighted: bool = False
    target: Profile
    columns: list[Profile]
    comparisons: list[Comparison] = []
