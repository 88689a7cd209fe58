"""Scores as every section shows them: in a cell, under a heading, and as a dot in a chart."""

from collections.abc import Iterable

from evalreport.report.charts.kinds import IntervalRow
from evalreport.report.figures import Cell, Footnote, NotedCell
from evalreport.report.formats import score_span
from evalreport.report.text import isolated
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.rounding import number, own_places, with_interval
from evalreport.results.scores import Score

_POOLED = (
    "Pooled: the test folds are too small for this score, so it is taken on all of them together."
)


def unavailable(reason: str | None) -> NotedCell:
    return NotedCell(["not available", Footnote(reason)], style="quiet")


def score_cell(score: Score | None, places: int, style: str = "") -> NotedCell:
    if score is None or score.value is None:
        return unavailable(score.reason if score else None)
    places = own_places(score.value, score.low, score.high, places)
    interval = score_span(score.low, score.high, places)
    detail: list[str | Footnote] = (
        [interval] if interval else ["no interval", Footnote(score.reason)]
    )
    if score.aggregation == "pooled":
        detail += [", pooled", Footnote(_POOLED)]
    return NotedCell(number(score.value, places), detail, style)


def train_cell(score: Score, places: int) -> Cell:
    if score.train is None:
        return Cell("not available", style="quiet")
    places = own_places(score.value, score.low, score.high, places)
    return Cell(number(score.train, places), score_span(score.train_low, score.train_high, places))


def is_trained(view: DatasetView, model: str) -> bool:
    """Whether a model has scores on training rows, which one from elsewhere lacks."""
    return any(score.train is not None for score in view.internal.scores(model).values())


def on_test_rows(view: DatasetView) -> str:
    """The suffix " on test rows", or "" for graded items, which have no training rows."""
    return "" if view.dataset.graded else " on test rows"


def definition(view: DatasetView, metric: str, *, with_direction: bool = False) -> str:
    """A sentence on what a metric is. Without a direction it is "" for a user's own metric."""
    title, meaning = view.metric_title(metric), view.dataset.metrics[metric].meaning
    if not with_direction:
        return f"{title} is {meaning}." if meaning else ""
    opening = f"{title} is {meaning};" if meaning else f"For {title},"
    return f"{opening} {view.direction(metric)}."


def heading(view: DatasetView, metric: str) -> Cell:
    return Cell(view.metric_title(metric), view.direction(metric))


def score_dot(
    view: DatasetView, model: str, value: float, low: float | None, high: float | None, places: int
) -> IntervalRow:
    """A model's row in a chart of intervals."""
    places = own_places(value, low, high, places)
    label, text = view.label(model), with_interval(value, low, high, places=places)
    text += " (exact)" if low is not None and low == high else ""
    tip = f"{isolated(label)}: {text}"
    return IntervalRow(label, value, text, tip, view.colours[model], low, high)


def baseline_aside(view: DatasetView, values: Iterable[float | None]) -> str:
    """A sentence with the baseline's score if it is too far from `values` to plot, or else ""."""
    known = [value for value in values if value is not None]
    baseline = view.dataset.primary(BASELINE).value
    if baseline is None or not known:
        return ""
    low, high = min(known), max(known)
    if low == high or max(low - baseline, baseline - high) <= 1.5 * (high - low):
        return ""
    text = number(baseline, view.primary_places(BASELINE))
    return f" {view.dataset.spoken(BASELINE).capitalize()}, {text}, is off this scale."
