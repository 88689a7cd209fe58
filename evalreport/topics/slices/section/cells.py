"""What the tables of scores and of rates share: a slice's name and size, and its decimals."""

from collections.abc import Sequence

from evalreport.report.figures import Cell, TableColumn
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.base import BASELINE
from evalreport.results.places import shared_places
from evalreport.results.scores import Score
from evalreport.results.slices import Slice, Slices, too_few_text
from evalreport.results.wording import count


def slices_of(test_set: TestSetView, model: str) -> list[Slices]:
    """A model's slices by column. The baseline has none: its scores stand in the others'."""
    return [] if model == BASELINE else test_set.evidence(model).slices


def size(view: DatasetView, part: Slice) -> str:
    """A slice's row count as text, with the reason if it is too small to judge."""
    rows = count(part.rows, view.row)
    if not part.small:
        return rows
    why = part.small_because
    return f"{rows}, small" if why in (None, too_few_text(rows)) else f"{rows}, small: {why}"


def names(view: DatasetView, sliced: Slices, parts: Sequence[Slice]) -> TableColumn:
    return TableColumn(sliced.column, [Cell(part.label, size(view, part)) for part in parts])


def score_places(view: DatasetView, parts: Sequence[Slice]) -> int:
    """Decimal places for slices' scores, never more than the overall score has."""
    places = shared_places(Score(value=p.value, low=p.low, high=p.high) for p in parts)
    return min(places, view.internal.places())
