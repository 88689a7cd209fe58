"""How the scores and the target move from period to period."""

from collections.abc import Sequence

from evalreport.report.blocks import Blocks, Grid, Only
from evalreport.report.charts.kinds import DATA
from evalreport.report.charts.layouts import Series, series_chart
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn, introduced
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.rounding import decimals, number
from evalreport.results.shift import Period
from evalreport.results.wording import count

_MOST_MODELS = 5
_FEWEST_FOR_TREND = 3


def of_dataset(view: DatasetView) -> Blocks:
    if view.dataset.periods:
        model = view.chosen[0]
        figures = [_scores(view, view.foremost(_MOST_MODELS)), _target(view)]
        yield from introduced(_range(view, model, view.label(model)), [Grid(figures)])


def of_model(view: DatasetView, model: str) -> Blocks:
    figure = _scores(view, [model, BASELINE]) if view.internal.scores(model) else None
    if figure:
        blocks = [Grid([figure]), Only("markdown", [figure.table])]
        yield from introduced(_range(view, model, "It"), blocks)


def _range(view: DatasetView, model: str, subject: str) -> str:
    """A model's lowest, highest and latest score. No trend is tested, so none is claimed."""
    scored = [period for period in view.dataset.periods if period.scores.get(model) is not None]
    metric = view.dataset.metrics[view.dataset.primary_metric].spoken
    if len(scored) < _FEWEST_FOR_TREND:
        return f"{subject} has {metric} in too few periods to show a trend."
    values, places = [period.scores[model] or 0 for period in scored], view.internal.places()
    low, high, last = (number(value, places) for value in (min(values), max(values), values[-1]))
    periods = count(len(scored), "period")
    if low == high:
        return f"{subject} has {metric} {low} in each of {periods}."
    return (
        f"{subject} has {metric} between {low} and {high} over {periods}, and {last} in the last "
        "of them."
    )


def _span(period: Period) -> Cell:
    dates = period.start if period.start == period.end else f"{period.start} to {period.end}"
    return Cell(dates, count(period.rows, "row") + (", final test set" if period.final else ""))


def _divide(view: DatasetView, periods: Sequence[Period]) -> tuple[float | None, str]:
    """Where the final test set begins on the axis, and a sentence on that or on its absence."""
    first = next((i for i, period in enumerate(periods) if period.final), None)
    if first is not None:
        return first - 0.5, " The final test set is right of the dashed line."
    return None, " The final test set is left out." if view.dataset.split.final_test_size else ""


def _scores(view: DatasetView, models: Sequence[str]) -> Figure | None:
    periods = [period for period in view.dataset.periods if period.scores]
    places, series = view.internal.places(), []
    shown = [
        model
        for model in dict.fromkeys(models)
        if sum(period.scores.get(model) is not None for period in periods) >= _FEWEST_FOR_TREND
    ]
    for model in shown:
        label, values = view.short_label(model), [period.scores.get(model) for period in periods]
        tips = [
            f"{label}, {_span(p).text}: {number(v, places)}"
            for p, v in zip(periods, values, strict=True)
        ]
        series.append(Series(label, view.colours[model], values, tips))
    if not series:
        return None
    divide, final = _divide(view, periods)
    table = Table.of(
        TableColumn("Period", map(_span, periods)),
        *(
            TableColumn(view.label(m), [number(p.scores.get(m), places) for p in periods])
            for m in shown
        ),
    )
    return Figure(
        f"{view.metric} by period",
        f"Each period's test rows. Short periods are noisy: read the trend.{final}",
        series_chart(series, [period.start for period in periods], view.metric_axis, divide),
        table,
        [Key(s.label, s.colour, "line") for s in series],
        key=f"{view.metric}-by-period",
    )


def _target(view: DatasetView) -> Figure:
    dataset, periods = view.dataset, view.dataset.periods
    values, title = [period.target for period in periods], f"Mean {dataset.target}"
    if dataset.classes:
        title = f"Share of “{view.class_title(dataset.positive or dataset.classes[0])}”"
    places = decimals(max(abs(value or 0) for value in values))
    tips = [f"{_span(period).text}: {number(period.target, places)}" for period in periods]
    tested = next((i for i, period in enumerate(periods) if period.scores), 0)
    divide, said = _divide(view, periods)
    if divide is None and tested:
        divide, said = tested - 0.5, f" Those left of the dashed line are never tested.{said}"
    series = [Series(title, DATA, values, tips)]
    return Figure(
        f"{title} by period",
        f"Periods may differ in length.{said}",
        series_chart(series, [period.start for period in periods], title, divide),
        Table.of(
            TableColumn("Period", map(_span, periods)),
            TableColumn(title, [number(value, places) for value in values]),
        ),
        key=f"{title}-by-period",
    )
