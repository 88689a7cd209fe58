"""How a model's score and cost change with its training rows."""

from dataclasses import replace

from evalreport.report.blocks import Blocks, Bullets, Details, Grid, Only, Paragraph
from evalreport.report.charts.kinds import MUTED
from evalreport.report.charts.layouts import scatter_chart
from evalreport.report.charts.xy import Point
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn, titled
from evalreport.report.formats import duration, score_span
from evalreport.report.scores import baseline_aside
from evalreport.report.section import CardSection
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.learning import LearningCurve
from evalreport.results.rounding import number, with_interval
from evalreport.results.wording import count


def of_model(view: DatasetView, model: str) -> Blocks:
    result = view.dataset.models[model]
    curve = result.learning_curve
    if curve is None:
        return
    if result.void:
        yield Paragraph("Its scores are void, so they cannot show whether more rows would help.")
    elif curve.reading:
        yield Paragraph(curve.reading.text)
    else:
        yield Paragraph("Too few sizes have a score to tell whether more rows would help.")
    if figure := _scores(view, model, curve):
        yield Only("html", [Details("Learning curve", [Grid([figure]), *titled(_times(curve))])])
        table = replace(figure.table, notes=[f"{view.metric}, on {view.internal.rows}."])
        yield Only("markdown", [table])
    errors = zip(curve.sizes, curve.errors, strict=True)
    yield Bullets([f"No score at {count(size, 'row')}: {error}" for size, error in errors if error])


def glance(view: DatasetView, model: str) -> str:
    result = view.dataset.models[model]
    reading = result.learning_curve.reading if result.learning_curve else None
    return reading.brief if reading and not result.void else ""


def _scores(view: DatasetView, model: str, curve: LearningCurve) -> Figure | None:
    places, colour = view.internal.places(), view.colours[model]
    points, tested = [], []
    columns = (curve.sizes, curve.train, curve.test, curve.test_low, curve.test_high)
    for size, train, test, low, high in zip(*columns, strict=True):
        if train is not None:
            tip = f"{count(size, 'row')}, train: {number(train, places)}"
            points.append(Point(size, train, colour, tip, hollow=True, series="Training rows"))
        if test is not None:
            tip = f"{count(size, 'row')}, test: {with_interval(test, low, high, places=places)}"
            points.append(Point(size, test, colour, tip, low, high, series="Test rows"))
        tested.append(Cell(number(test, places), score_span(low, high, places)))
    if not points:
        return None
    drawn = (x for point in points for x in (point.low, point.y, point.high))
    aside = baseline_aside(view, drawn) if view.baseline == BASELINE else ""
    baseline = None if aside else view.dataset.primary(view.baseline).value
    legend = [Key("Test rows", colour), Key("Training rows", colour, "ring")]
    if baseline is not None:
        legend.append(Key(view.baseline_word, MUTED, "dash"))
    caption = f"Scored on {view.internal.rows}."
    has_band = any(point.low is not None for point in points)
    if has_band:
        caption += f" The band holds their {view.intervals(view.dataset.primary(model).method)}."
    detail = "A lasting gap between the lines is overfitting."
    if view.dataset.models[model].search:
        detail += " Every size keeps the parameters that its split chose on all its training rows."
    chart = scatter_chart(points, "Training rows", view.metric, joined=True, reference=baseline)
    table = Table.of(
        TableColumn("Training rows", map(count, curve.sizes)),
        TableColumn(Cell("Test score", f"{view.level} interval" if has_band else ""), tested),
        TableColumn("Train score", [number(train, places) for train in curve.train]),
    )
    return Figure(
        "Score by training rows",
        caption + aside,
        chart,
        table,
        legend=legend,
        key="score-by-training-rows",
        detail=detail,
    )


def _times(curve: LearningCurve) -> Table:
    return Table.of(
        TableColumn("Training rows", map(count, curve.sizes)),
        TableColumn("Fit", map(duration, curve.fit_time)),
        TableColumn("Predict", map(duration, curve.predict_time)),
        notes=["The mean time to fit one split, and to predict its test rows, on one machine."],
        key="time-by-training-rows",
        title="Time by training rows",
    )


PARTS = [
    CardSection(
        "learning", "More data", of_model, after="curves", question="Would it help?", glance=glance
    )
]
