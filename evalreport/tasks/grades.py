"""Grades: how well a model did on each row, by which examples are chosen."""

from dataclasses import dataclass

from evalreport.metrics.prediction import Array
from evalreport.results.examples import Grading


@dataclass(frozen=True, eq=False)
class Grades:
    """A mark for each row, which `grading` explains.

    Of rows with one mark, that with more `confidence` is the worse. `unmatched` says which
    answers the task could not read.
    """

    grading: Grading
    marks: Array
    confidence: Array | None = None
    unmatched: Array | None = None
