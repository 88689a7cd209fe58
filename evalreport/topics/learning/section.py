"""How a model's score and cost change with its training rows."""

from evalreport.report.blocks import Blocks, Bullets, Grid, Only, Paragraph
from evalreport.report.charts.kinds import MUTED
from evalreport.report.charts.layouts import scatter_chart
from evalreport.report.charts.xy import Point
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn
from evalreport.report.formats import duration, score_span
from evalreport.report.scores import baseline_aside
from evalreport.report.section import CardSection
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.learning import LearningCurve
from evalreport.results.rounding import number, with_interval
from evalreport.results.wording import count


def of_model(view: DatasetView, model: str) -> Blocks:
    curve = view.dataset.models[model].learning_curve
    if curve is None:
        return
    yield Grid([_scores(view, model, curve), _times(curve, view.colours[model])])
    if curve.reading:
        yield Only("markdown", [Paragraph(curve.reading.text)])
    errors = zip(curve.sizes, curve.errors, strict=True)
    yield Bullets([f"No score at {count(size, 'row')}: {error}" for size, error in errors if error])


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
    caption = (
        curve.reading.text
        if curve.reading
        else "If the test score is still improving at the right, more rows would help. A lasting "
        "gap between the lines is overfitting."
    )
    if any(point.low is not None for point in points):
        caption += f" The band is the test score's {view.level} interval."
    if view.dataset.split.repeats > 1:
        caption += " From the first repeat."
    chart = scatter_chart(points, "Training rows", view.metric, joined=True, reference=baseline)
    table = Table.of(
        TableColumn("Training rows", map(count, curve.sizes)),
        TableColumn("Test score", tested),
        TableColumn("Train score", [number(train, places) for train in curve.train]),
    )
    return Figure(
        "Score by training rows",
        caption + aside,
        chart,
        table,
        legend=legend,
        key="score-by-training-rows",
    )


def _times(curve: LearningCurve, colour: str) -> Figure | None:
    timed = [
        (size, seconds, name)
        for name, times in (("fit", curve.fit_time), ("predict", curve.predict_time))
        for size, seconds in zip(curve.sizes, times, strict=True)
        if seconds is not None
    ]
    if not timed:
        return None
    scale, unit = (1, "Seconds") if any(s >= 1 for _, s, _ in timed) else (1000, "Milliseconds")
    points = [
        Point(n, s * scale, colour, f"{n:,} rows, {name}: {duration(s)}", hollow=name != "fit")
        for n, s, name in timed
    ]
    return Figure(
        "Time by training rows",
        "How the cost grows with the data: the mean time to fit one split, and to predict its "
        "test rows. Times depend on the machine.",
        scatter_chart(points, "Training rows", unit, joined=True, from_zero=True),
        Table.of(
            TableColumn("Training rows", map(count, curve.sizes)),
            TableColumn("Fit", map(duration, curve.fit_time)),
            TableColumn("Predict", map(duration, curve.predict_time)),
        ),
        legend=[Key("Fit", colour), Key("Predict", colour, "ring")],
        key="time-by-training-rows",
    )


PARTS = [CardSection("learning", "Learning curve", of_model, after="curves")]
