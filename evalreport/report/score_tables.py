"""The cells and headings that every table of scores shares."""

from evalreport.report.figures import Cell, Footnotes
from evalreport.report.view import DatasetView, score_span
from evalreport.results.rounding import number, own_places
from evalreport.results.scores import Score

POOLED = (
    "Pooled: a test fold is too small for this score, so it comes from all of a repeat's "
    "predictions together, not from a mean of folds."
)


def score_cell(score: Score | None, places: int, notes: Footnotes, style: str = "") -> Cell:
    if score is None or score.value is None:
        return Cell("not available" + notes.mark(score.reason if score else None), style="quiet")
    places = own_places(score.value, score.low, score.high, places)
    detail = score_span(score.low, score.high, places) or "no interval" + notes.mark(score.reason)
    if score.aggregation == "pooled":
        detail += ", pooled" + notes.mark(POOLED)
    return Cell(number(score.value, places), detail, style=style)


def heading(view: DatasetView, metric: str) -> Cell:
    return Cell(view.metric_title(metric), view.direction(metric))
