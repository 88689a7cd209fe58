"""How examples put a row's truth, answers and marks into words, on pages and in a diff."""

from collections.abc import Iterable
from dataclasses import dataclass

from evalreport.report.figures import Cell
from evalreport.results.examples import ExampleAnswer, Grading, Value
from evalreport.results.rounding import decimals, number


@dataclass(frozen=True)
class Speller:
    """Spells the cells of one table, all of whose numbers have so many decimal `places`."""

    grading: Grading
    places: int

    @staticmethod
    def of(grading: Grading, marks: Iterable[float]) -> "Speller":
        """With three figures of the middle mark."""
        sizes = sorted(abs(mark) for mark in marks if mark) or [1]
        return Speller(grading, decimals(sizes[len(sizes) // 2]))

    def value(self, value: Value) -> str:
        return number(value, self.places) if isinstance(value, float) else value or ""

    def mark(self, mark: float) -> str:
        if words := self.grading.words:
            return words[mark != self.grading.perfect]
        return number(mark, self.places)

    def answer(self, answer: ExampleAnswer) -> Cell:
        """As it was written, with what it counts as where that is not plain to see."""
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
