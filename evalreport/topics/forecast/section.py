"""A forecast against what happened: over time, by steps ahead, and by series."""

from collections.abc import Iterator, Sequence
from statistics import median

from evalreport.report import hooks
from evalreport.report.blocks import Blocks, Grid, Only, Paragraph
from evalreport.report.charts.kinds import GREY, INK, MUTED, DotChart, IntervalRow
from evalreport.report.charts.layouts import Series, series_chart
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn, introduced
from evalreport.report.prose import listed
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView
from evalreport.results.forecast import Forecast, ForecastErrors, naive_value, steps_ahead
from evalreport.results.rounding import decimals, number, with_interval
from evalreport.results.scores import Comparison
from evalreport.results.wording import count, joined, shorten

_MOST_MODELS, _MOST_SERIES = 3, 12
# Past this, dots would hide their lines.
_MOST_DOTS = 30
_NAIVE = "Naive forecast"
_VERDICTS = {"better": "beats", "worse": "does worse than"}


def of_dataset(view: DatasetView) -> Blocks:
    forecast = view.dataset.forecast
    models = _rivals(view, forecast) if forecast else []
    if forecast and models:
        drawn = models[:_MOST_MODELS]
        # If the baseline is the naive forecast, the comparisons section already has this table.
        is_naive = _baseline_is_naive(view, forecast, models)
        tables = [] if is_naive else [_against_naive(view, forecast, models)]
        yield from introduced(_horizon_text(forecast), tables)
        yield Grid(_figures(view, forecast, drawn))


def of_model(view: DatasetView, model: str) -> Blocks:
    forecast = view.dataset.forecast
    if forecast is None or model not in forecast.models:
        return
    result, text = forecast.models[model], _horizon_text(forecast)
    if result.naive.value is not None:
        naive = number(result.naive.value, view.internal.places())
        verdict = _VERDICTS.get(result.comparison.verdict, "is not shown to beat")
        text += (
            f" This model {verdict} the naive forecast, which repeats "
            f"{naive_value(result.lead)} and has {view.metric} {naive}."
        )
    yield Paragraph(text, "lead")
    figures = _figures(view, forecast, [model])
    yield Grid(figures)
    yield Only("markdown", [figure.table for figure in figures[1:] if figure])


def lag_warning(view: DatasetView, model: str) -> Blocks:
    """A warning beside the score of a model with lagged-target features."""
    forecast = view.dataset.forecast
    lead = forecast.lead_of(model) if forecast else None
    if forecast and lead:
        yield Paragraph(
            f"This score is for {steps_ahead(lead)}, not for the {forecast.reach:,} that the test "
            f"rows reach: a feature tells the model the target of {count(lead, 'step')} before.",
            "support",
        )


def _rivals(view: DatasetView, forecast: Forecast) -> list[str]:
    return [model for model in view.dataset.ranked() if model in forecast.models]


def _baseline_is_naive(view: DatasetView, forecast: Forecast, models: Sequence[str]) -> bool:
    splits = view.dataset.primary(view.baseline).splits
    return all(forecast.models[model].naive.splits == splits for model in models)


def _horizon_text(forecast: Forecast) -> str:
    sentences = [f"Test rows lie up to {count(forecast.reach, 'step')} after their training rows."]
    if forecast.series_columns:
        columns = joined([f"“{name}”" for name in forecast.series_columns], "columns")
        new = f", {forecast.new_series:,} with no history in a split" if forecast.new_series else ""
        sentences.append(f"They hold {forecast.series:,} series, by {columns}{new}.")
    if forecast.step:
        sentences.append(f"A step is {forecast.step}.")
    return " ".join(sentences)


def _against_naive(view: DatasetView, forecast: Forecast, models: Sequence[str]) -> Table:
    places, results = view.internal.places(), [forecast.models[model] for model in models]

    def gap(pair: Comparison) -> str:
        if pair.difference is None:
            return "not available"
        low, high = pair.interval or (None, None)
        return with_interval(pair.difference, low, high, signed=True, places=places)

    leads = map(forecast.lead_of, models)
    names = [
        view.cell(m, steps_ahead(lead) if lead else "")
        for m, lead in zip(models, leads, strict=True)
    ]
    note = "The naive forecast repeats the last value in training."
    if any(map(forecast.lead_of, models)):
        note += " Against a model that is told a more recent value, it repeats that one."
    return Table.of(
        TableColumn("Model", names),
        TableColumn(
            view.metric, [number(view.dataset.primary(model).value, places) for model in models]
        ),
        TableColumn(_NAIVE, [number(result.naive.value, places) for result in results]),
        TableColumn("Difference", [gap(result.comparison) for result in results]),
        TableColumn("Verdict", [result.comparison.verdict for result in results], prose=True),
        notes=[note],
    )


def _figures(view: DatasetView, forecast: Forecast, models: Sequence[str]) -> list[Figure | None]:
    shown = [
        model for model in dict.fromkeys([*models, view.baseline]) if view.internal.scores(model)
    ]
    return [draw(view, forecast, shown) for draw in (_over_time, _by_step, _by_series)]


def _keys(lines: Sequence[Series]) -> list[Key]:
    return [Key(line.label, line.colour, "dashed" if line.dashed else "line") for line in lines]


def _line(
    label: str, colour: str, values: Sequence[float | None], steps: Sequence[str], places: int
) -> Series:
    tips = [f"{label}, {s}: {number(v, places)}" for s, v in zip(steps, values, strict=True)]
    return Series(label, colour, values, tips if len(values) <= _MOST_DOTS else ())


def _table(head: str, names: Sequence[Cell], lines: Sequence[Series], places: int) -> Table:
    columns = (TableColumn(line.label, [number(v, places) for v in line.values]) for line in lines)
    return Table.of(TableColumn(head, names), *columns)


def _over_time(view: DatasetView, forecast: Forecast, models: Sequence[str]) -> Figure | None:
    points = forecast.over_time
    if len(points) < 2:
        return None
    spans = [p.start if p.start == p.end else f"{p.start} to {p.end}" for p in points]
    places = decimals(max(abs(point.actual or 0) for point in points))
    lines = [
        _line(view.short_label(m), view.colours[m], [p.predicted[m] for p in points], spans, places)
        for m in models
    ]
    lines.insert(0, _line("Actual", INK, [point.actual for point in points], spans, places))
    names = [Cell(span, count(p.rows, "row")) for span, p in zip(spans, points, strict=True)]
    rows = count(round(median(point.rows for point in points)), "test row")
    caption = (
        f"Each point is the mean of about {rows}"
        f"{', over all series' if forecast.series_columns else ''}. A line that stays above or "
        "below the actual one is biased. Errors that cancel in a mean do not show here."
    )
    title = f"Mean {shorten(view.dataset.target, 28)}"
    # More lines than the first model's and the baseline's would hide the actual one.
    kept = (
        line for m, line in zip(models, lines[1:], strict=True) if m in (models[0], view.baseline)
    )
    drawn = [lines[0], *kept]
    chart = series_chart(drawn[::-1], [point.start for point in points], title)
    table = _table("Time", names, lines, places)
    return Figure(
        "Forecast against actual",
        caption,
        chart,
        table,
        _keys(drawn),
        key="forecast-against-actual",
    )


def _error_places(parts: Sequence[ForecastErrors], model: str) -> int:
    return decimals(median(part.errors[model] or 0 for part in parts))


def _error_lines(
    view: DatasetView,
    parts: Sequence[ForecastErrors],
    names: Sequence[str],
    models: Sequence[str],
    places: int,
) -> list[Series]:
    """A line for each model, and for the naive forecast unless the baseline is that."""
    lines = [
        _line(view.short_label(m), view.colours[m], [p.errors[m] for p in parts], names, places)
        for m in models
    ]
    if any(part.naive != part.errors.get(view.baseline) for part in parts):
        lines.append(
            Series("Last value in training", MUTED, [part.naive for part in parts], dashed=True)
        )
    return lines


def _by_step(view: DatasetView, forecast: Forecast, models: Sequence[str]) -> Figure | None:
    parts = forecast.by_step
    if len(parts) < 2:
        return None
    steps = [f"{p.first:,}" if p.first == p.last else f"{p.first:,} to {p.last:,}" for p in parts]
    places = _error_places(parts, models[0])
    lines = _error_lines(view, parts, [f"{step} ahead" for step in steps], models, places)
    caption = (
        f"{forecast.error} by how far the test rows lie after their training rows, over all folds. "
        "A rising line shows how soon a forecast goes stale."
    )
    lagged = [view.label(model) for model in models if forecast.lead_of(model)]
    if lagged:
        caption += (
            f" It does not for {joined(lagged, 'models')}, whose features hold later targets."
        )
    chart = series_chart(lines, steps, forecast.error, x_title="Steps ahead")
    names = [Cell(step, count(p.rows, "row")) for step, p in zip(steps, parts, strict=True)]
    table = _table("Steps ahead", names, lines, places)
    return Figure(
        f"{forecast.error} by steps ahead",
        caption,
        chart,
        table,
        _keys(lines),
        key=f"{forecast.error}-by-steps-ahead",
    )


def _by_series(view: DatasetView, forecast: Forecast, models: Sequence[str]) -> Figure | None:
    """The first model's error on its worst series, with every model's in the table."""
    model, label = models[0], view.short_label(models[0])
    parts = sorted(forecast.by_series, key=lambda p: -(p.errors[model] or 0))
    if len(parts) < 2:
        return None
    places, names, dots = _error_places(parts, model), [part.name for part in parts], []
    for part in parts[:_MOST_SERIES]:
        value, baseline = part.errors[model] or 0, part.errors.get(view.baseline)
        text = number(value, places)
        tip = f"{part.name}: {forecast.error} {text}, baseline {number(baseline, places)}"
        dots.append(
            IntervalRow(part.name, value, text, tip, view.colours[model], baseline=baseline)
        )
    caption = f"{forecast.error} on each series' test rows, the worst first."
    if len(dots) < forecast.series:
        caption += f" {len(dots)} of {forecast.series:,} series are drawn."
    won = forecast.models[model].series_won
    if won is not None:
        caption += (
            f" {label} has less error than the baseline in {won:,} of {forecast.scored_series:,}."
        )
    cells = [Cell(part.name, count(part.rows, "row")) for part in parts]
    table = _table("Series", cells, _error_lines(view, parts, names, models, places), places)
    legend = [Key(label, view.colours[model]), Key(view.baseline_word, GREY, "tick")]
    chart = DotChart(dots, forecast.error, reference=0)
    return Figure(
        f"{forecast.error} by series",
        caption,
        chart,
        table,
        legend,
        key=f"{forecast.error}-by-series",
    )


def methods(view: DatasetView) -> Iterator[str]:
    forecast = view.dataset.forecast
    if forecast is None:
        return
    if forecast.series_columns:
        columns = listed(f"“{name}”" for name in forecast.series_columns)
        yield f"The test rows held {forecast.series:,} series, by {columns}."
    if forecast.error == "MASE" or forecast.period > 1:
        yield f"The seasonal period was {count(forecast.period, 'step')}."
    for model, result in sorted(forecast.models.items()):
        if result.lead:
            yield f"Given lagged targets, {view.label(model)} forecast {steps_ahead(result.lead)}."


PARTS = [
    DatasetSection("forecast", "Forecast", of_dataset, after="external"),
    CardSection("forecast", "Forecast", of_model, after="external"),
    hooks.BESIDE_SCORE.answered_by(lag_warning),
    hooks.METHODS_OF_MODELS.answered_by(methods),
]
