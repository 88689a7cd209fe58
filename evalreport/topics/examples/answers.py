"""How examples put a row's truth, answers and grades into words, on pages and in a diff."""

from collections.abc import Iterable
from dataclasses import dataclass

from evalreport.report.figures import Cell
from evalreport.results.examples import ExampleAnswer, Grading, Value
from evalreport.results.rounding import decimals, number


@dataclass(frozen=True)
class Speller:
    """Formats the values, grades and answers of one table, with `places` decimals."""

    grading: Grading
    places: int

    @staticmethod
    def of(grading: Grading, grades: Iterable[float]) -> "Speller":
        """A `Speller` with enough decimals for three significant figures of the median grade."""
        sizes = sorted(abs(grade) for grade in grades if grade) or [1]
        return Speller(grading, decimals(sizes[len(sizes) // 2]))

    def value(self, value: Value) -> str:
        return number(value, self.places) if isinstance(value, float) else value or ""

    def grade(self, grade: float) -> str:
        words = self.grading.words
        if words:
            return words[grade != self.grading.perfect]
        return number(grade, self.places)

    def answer(self, answer: ExampleAnswer) -> Cell:
        """A cell with an answer as written, and the class that it counts as if that differs."""
        text, counted = answer.text, answer.prediction
        if answer.unmatched:
            style = "quiet" if not text else "verbatim"
            return Cell(text or ("empty" if text == "" else "unknown"), "matches no class", style)
        if text is None:
            return Cell(self.value(counted))
        differs = isinstance(counted, str) and counted.casefold() != text.casefold()
        return Cell(text, f"counts as {counted}" if differs else "", "verbatim")


def has_answer(answer: ExampleAnswer | None) -> bool:
    return bool(answer and (answer.text or answer.unmatched or answer.prediction is not None))


def in_words(values: Iterable[Value]) -> bool:
    """Whether a column of these values is set as text, and not as numbers."""
    return not any(isinstance(value, float) for value in values)
