"""A forecast against what happened: by steps ahead, over time, and by series."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from evalreport.report import hooks, runs
from evalreport.report.blocks import Blocks, Details, Grid, Paragraph
from evalreport.report.charts.kinds import INK, MUTED
from evalreport.report.charts.layouts import Series, series_chart
from evalreport.report.charts.xy import Point, Ribbon
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn, for_export
from evalreport.report.prose import listed
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.forecast import (
    Forecast,
    ForecastErrors,
    StepErrors,
    steps_ahead,
)
from evalreport.results.rounding import decimals, number, places_apart
from evalreport.results.wording import as_percent, count, joined, shorten
from evalreport.topics.forecast.section import naive, series

# The figures' tables have this many models, and a chart has this many.
_MOST_LISTED, _MOST_DRAWN = 5, 2
# Past this, dots would hide their lines.
_MOST_DOTS = 30
_LAST_VALUE = "Last known value"
_QUESTION = "Does it hold up further ahead?"


def of_dataset(view: DatasetView) -> Blocks:
    forecast = view.dataset.forecast
    models = _rivals(view, forecast) if forecast else []
    if not (forecast and models):
        return
    first = models[0]
    lead = f"{_horizon(view, forecast, first, view.label(first))} "
    lead = (lead + _against_naive(view, forecast, models)).strip()
    yield Paragraph(lead, "lead")
    foremost = models[:_MOST_LISTED]
    yield Grid([_by_step(view, forecast, foremost), _over_time(view, forecast, foremost)])
    yield from runs.of_page(view, foremost, "errors are of all runs, and forecasts of the first.")
    yield from series.of_dataset(view, forecast, first)
    if forecast.has_naive:
        table = for_export([naive.table(view, forecast, models)], lead=lead)
        yield Details("Each model against a naive forecast", table)
    yield _by_series(view, forecast, foremost)


def of_model(view: DatasetView, model: str) -> Blocks:
    forecast = view.dataset.forecast
    if forecast is None or model not in forecast.models:
        return
    verdict = naive.sentence_on_card(view, forecast, model) if forecast.has_naive else ""
    yield Paragraph(f"{_horizon(view, forecast, model)} {verdict}".strip(), "lead")
    yield from series.of_model(view, forecast, model)
    yield from runs.of_card(view, model, "Errors are of all {count} runs, forecasts of the first.")
    # The study's page draws the first model over time, without its band.
    rivals, by_step = _rivals(view, forecast), _by_step(view, forecast, [model])
    has_band = any(model in point.bands for point in forecast.over_time)
    if has_band or model not in rivals[:1]:
        yield Grid([_over_time(view, forecast, [model], with_band=has_band)])
    if by_step:
        yield Details(by_step.title, [replace(by_step.table, key=by_step.key, title=by_step.title)])
    yield _by_series(view, forecast, [model])


def glance(view: DatasetView) -> str:
    forecast = view.dataset.forecast
    models = _rivals(view, forecast) if forecast else []
    if not (forecast and models):
        return ""
    model, label = models[0], view.label(models[0])
    if view.dataset.models[model].void:
        return f"{label} has no valid score."
    ends = _ends(view, forecast, model)
    if not ends:
        return _against_naive(view, forecast, [model])
    return f"{label} has {forecast.error} {ends}."


def lag_warning(view: DatasetView, model: str) -> Blocks:
    """A warning beside the score of a model with lagged-target features."""
    forecast = view.dataset.forecast
    lead = forecast.lead_of(model) if forecast else None
    if forecast and lead:
        yield Paragraph(
            f"This score is for {steps_ahead(lead, forecast.step_unit)}, not {forecast.reach:,}: "
            "a feature holds the target's recent past.",
            "support",
        )


def _against_naive(view: DatasetView, forecast: Forecast, models: Sequence[str]) -> str:
    if forecast.has_naive:
        return naive.sentences(view, forecast, models)
    return "The backtest has no history, so no naive forecast could be made to compare with."


def _rivals(view: DatasetView, forecast: Forecast) -> list[str]:
    """The models that were compared with the naive forecast: the chosen one, then by rank."""
    ranked = [model for model in view.ranked if model in forecast.models]
    return sorted(ranked, key=lambda model: model != view.chosen[0])


def _span(part: StepErrors) -> str:
    return f"{part.first:,}" if part.first == part.last else f"{part.first:,} to {part.last:,}"


def _units(forecast: Forecast, part: StepErrors | None = None) -> str:
    """What the horizon is counted in, or one `part` of it."""
    return (forecast.step_unit or "step") + ("" if part and part.last == 1 else "s")


def _ends(view: DatasetView, forecast: Forecast, model: str) -> str:
    """A model's errors at both ends of the horizon, or "" unless they show how it ages."""
    growth = forecast.growth
    if growth is None or forecast.lead_of(model) or view.dataset.models[model].void:
        return ""
    near, far = growth.near.errors.get(model), growth.far.errors.get(model)
    if near is None or far is None:
        return ""
    places, units = decimals(max(near, far)), _units(forecast, growth.near)
    if growth.rises[model] == growth.splits:
        places = places_apart(near, far, places)
    return (
        f"{number(near, places)} at {_span(growth.near)} {units} ahead, and "
        f"{number(far, places)} at {_span(growth.far)}"
    )


def _horizon(view: DatasetView, forecast: Forecast, model: str, subject: str = "It") -> str:
    """How a model's error changes with the horizon, or else how far ahead the test rows lie.

    The change has no interval, so the sentence says in how many splits the error rose.
    """
    growth, ends = forecast.growth, _ends(view, forecast, model)
    step = f" A step is {forecast.step}." if forecast.step and not forecast.step_unit else ""
    if not (growth and ends):
        reach = f"{'up to ' * (forecast.reach > 1)}{forecast.steps(forecast.reach)}"
        origin = "cutoff" if forecast.cutoffs else "training rows"
        return f"Test rows lie {reach} after their {origin}.{step}"
    text, rises, splits = (
        f"{subject} has {forecast.error} {ends}.",
        growth.rises[model],
        growth.splits,
    )
    if splits < 2:
        return f"{text} One split cannot tell the horizon from a harder stretch of time.{step}"
    if rises == splits:
        where = "both" if splits == 2 else f"all {splits:,}"
    elif rises:
        where = f"{'only ' * (2 * rises <= splits)}{rises:,} of {splits:,}"
    else:
        where = f"none of the {splits:,}"
    return f"{text} Its error is larger further ahead in {where} splits.{step}"


def _with_baseline(view: DatasetView, models: Sequence[str]) -> list[str]:
    forecast = view.dataset.forecast
    with_points = {BASELINE, *(forecast.models if forecast else ())}
    listed = dict.fromkeys([*models, view.baseline])
    return [model for model in listed if model in with_points and view.internal.scores(model)]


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


def _over_time(
    view: DatasetView, forecast: Forecast, models: Sequence[str], *, with_band: bool = False
) -> Figure | None:
    """The first model's mean forecast beside the actual mean, with the others' in the table."""
    points = forecast.over_time
    if len(points) < 2:
        return None
    spans = [p.start if p.start == p.end else f"{p.start} to {p.end}" for p in points]
    places = decimals(max(abs(point.actual or 0) for point in points))
    lines = [
        _line(view.short_label(m), view.colours[m], [p.predicted[m] for p in points], spans, places)
        for m in _with_baseline(view, models)
    ]
    lines.insert(0, _line("Actual", INK, [point.actual for point in points], spans, places))
    names = [Cell(span, count(p.rows, "row")) for span, p in zip(spans, points, strict=True)]
    rows = count(round(median(point.rows for point in points)), "test row")
    title, drawn = f"Mean {shorten(view.dataset.target, 28)}", lines[:2]
    caption = f"Means of about {rows}{', over all series' if forecast.series > 1 else ''}."
    band, keys, check = [], _keys(drawn), view.dataset.models[models[0]].quantiles
    if with_band and check:
        colour, label = drawn[1].colour, f"{as_percent(check.nominal)} interval"
        ends = [point.bands[models[0]] for point in points]
        band = [
            Point(step, low or 0, colour, "", low, high) for step, (low, high) in enumerate(ends)
        ]
        lines += [
            Series(f"{label}, {side}", colour, values)
            for side, values in zip(("from", "to"), zip(*ends, strict=True), strict=True)
        ]
        keys.append(Key(label, colour, "square"))
        caption += (
            " The band is the mean interval. Single rows leave theirs more often than a mean does."
        )
    return Figure(
        "Forecast against actual",
        caption,
        series_chart(
            drawn[::-1],
            [point.start for point in points],
            title,
            under=[Ribbon(band)] if band else [],
        ),
        _table("Time", names, lines, places),
        keys,
        key="forecast-against-actual",
        detail="A line that stays above or below the actual one is biased. Errors that cancel in a "
        "mean do not show.",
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
    """A line for each model and the baseline, and one for the last value if that differs."""
    lines = [
        _line(view.short_label(m), view.colours[m], [p.errors[m] for p in parts], names, places)
        for m in _with_baseline(view, models)
    ]
    if any(part.naive not in (None, part.errors.get(view.baseline)) for part in parts):
        lines.append(Series(_LAST_VALUE, MUTED, [part.naive for part in parts], dashed=True))
    return lines


def _by_step(view: DatasetView, forecast: Forecast, models: Sequence[str]) -> Figure | None:
    parts = forecast.by_step
    if len(parts) < 2:
        return None
    steps, axis = [*map(_span, parts)], f"{_units(forecast).capitalize()} ahead"
    places = _error_places(parts, models[0])
    ahead = [f"{step} ahead" for step in steps]
    lines = _error_lines(view, parts, ahead, models, places)
    drawn = _error_lines(view, parts, ahead, models[:_MOST_DRAWN], places)
    # Where the baseline is the harder naive forecast, the last value would only flatten the rest.
    deciding = naive.references(view, forecast, models[0])[0].pair.b if forecast.has_naive else None
    if deciding == BASELINE == view.baseline:
        drawn = [line for line in drawn if not line.dashed]
    scaled = " scaled" if forecast.error == "MASE" else ""
    caption = f"Mean absolute{scaled} error on {view.test_rows}."
    lagged = [view.label(model) for model in models[:_MOST_DRAWN] if forecast.lead_of(model)]
    if lagged:
        caption += f" Recent targets are among the features of {joined(lagged, 'models')}."
    names = [Cell(step, count(p.rows, "row")) for step, p in zip(steps, parts, strict=True)]
    return Figure(
        f"{forecast.error} by {axis.lower()}",
        caption,
        series_chart(drawn, steps, forecast.error, x_title=axis),
        _table(axis, names, lines, places),
        _keys(drawn),
        key=f"{forecast.error}-by-steps-ahead",
        detail="A rising line shows how soon a forecast goes stale, unless its model is told "
        "recent targets.",
    )


def _by_series(view: DatasetView, forecast: Forecast, models: Sequence[str]) -> Details | None:
    """A folded table of errors by series, with the first model's worst at the top."""
    model = models[0]
    parts = sorted(forecast.by_series, key=lambda part: -(part.errors[model] or 0))
    if len(parts) < 2:
        return None
    places, names = _error_places(parts, model), [part.name for part in parts]
    cells = [Cell(part.name, count(part.rows, "row")) for part in parts]
    head = ", ".join(forecast.series_columns)
    table = _table(head, cells, _error_lines(view, parts, names, models, places), places)
    note = f"On each series' test rows, with the worst for {view.label(model)} first."
    if len(parts) < forecast.series:
        note += f" {len(parts):,} of {forecast.series:,} series are listed."
    won = forecast.models[model].series_won
    if won is not None and not view.dataset.models[model].void:
        note += (
            f" It has less error than {view.dataset.spoken(view.baseline)} in {won:,} of "
            f"{forecast.scored_series:,}."
        )
    title, key = f"{forecast.error} by series", f"{forecast.error}-by-series"
    return Details(title, [replace(table, notes=[note], key=key, title=title)])


def methods(view: DatasetView) -> Iterator[str]:
    forecast = view.dataset.forecast
    if forecast is None:
        return
    if forecast.baseline:
        yield f"The baseline is known as the {forecast.baseline}."
    if forecast.series_columns:
        columns = listed(f"“{name}”" for name in forecast.series_columns)
        yield f"The test rows held {forecast.series:,} series, by {columns}."
    if forecast.error == "MASE" or forecast.period > 1:
        yield f"The seasonal period was {forecast.steps(forecast.period)}."
    yield from series.methods(view, forecast)
    for model, result in sorted(forecast.models.items()):
        if result.lags:
            lags = listed(map(str, result.lags))
            yield (
                f"{view.label(model)} was given the target at lags of {lags}, made within each "
                "split, and forecast recursively."
            )
        if result.fell_back:
            rows = count(result.fell_back, "test row")
            yield f"A naive forecast stood in for {view.label(model)} in {rows} of short series."
        if result.lead:
            ahead = steps_ahead(result.lead, forecast.step_unit)
            yield f"Given lagged targets, {view.label(model)} forecast {ahead}."


PARTS = [
    DatasetSection(
        "forecast", "Forecast", of_dataset, after="external", question=_QUESTION, glance=glance
    ),
    CardSection("forecast", "Forecast", of_model, after="external", question=_QUESTION),
    hooks.BESIDE_SCORE.answered_by(lag_warning),
    hooks.METHODS_OF_MODELS.answered_by(methods),
]
