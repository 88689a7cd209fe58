"""How the test rows differ from the training rows, and how the scores move over time."""

from collections.abc import Iterator, Sequence

from evalreport.report import hooks
from evalreport.report.blocks import Blocks, Grid
from evalreport.report.charts.kinds import DATA
from evalreport.report.charts.layouts import Series, series_chart
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn, introduced
from evalreport.report.prose import listed
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.gates import PSI
from evalreport.results.rounding import decimals, number
from evalreport.results.shift import MISSING, Period, Shift, Stability
from evalreport.results.wording import count, percent, shorten

_MOST_COLUMNS = 10
_MOST_MODELS = 5


def of_dataset(view: DatasetView) -> Blocks:
    shifts = view.dataset.shifts
    gated = [g.model for g in view.study.gates if (g.dataset, g.metric) == (view.name, PSI)]
    if not shifts or not (view.externals or gated or any(shift.found for shift in shifts)):
        return
    lead = (
        "How far each set of test rows lies from its training rows, by the population stability "
        "index (PSI): 0 is no move, and a move is large from 0.25, or for the target from 0.1 or "
        "half again its rate. A shift is a large move that chance does not explain, allowing for "
        "the number of columns."
    )
    features = _largest(shifts)
    wanted = dict.fromkeys([*_drawn(view), *gated])
    models = [m for m in wanted if any(m in shift.predictions for shift in shifts)]
    names = [Cell(view.dataset.target, "the target"), *map(Cell, features)]
    columns = [TableColumn("Column", [*names, *(view.cell(m, "its predictions") for m in models)])]
    for shift in shifts:
        by_column = {moved.column: moved for moved in shift.features}
        cells = [_cell(view, shift.target, target=True)]
        cells += [_cell(view, by_column.get(feature)) for feature in features]
        cells += [_cell(view, shift.predictions.get(model), target=True) for model in models]
        head = Cell(shift.title, f"{shift.shifted} of {count(shift.tested, 'feature')} shifted")
        columns.append(TableColumn(head, cells))
    notes = [
        "Below each index, the mean or the share that moved most, from training rows to test rows."
    ]
    if models and any(shift.kind == "cohort" for shift in shifts):
        notes.append(
            "Predictions on a final or external set are compared with those for the rows that "
            "rank the models, since both are out of sample. Refitting a model moves them too."
        )
    if shifts[0].tested > _MOST_COLUMNS:
        notes.append(f"The {_MOST_COLUMNS} features that moved most are listed.")
    yield from introduced(lead, [Table.of(*columns, notes=notes)])


def _largest(shifts: Sequence[Shift]) -> list[str]:
    moved = sorted(
        (f for shift in shifts for f in shift.features), key=lambda f: (not f.shifted, -f.psi)
    )
    return list(dict.fromkeys(feature.column for feature in moved))[:_MOST_COLUMNS]


def _drawn(view: DatasetView) -> list[str]:
    return [model for model in view.ranked if model != BASELINE][:_MOST_MODELS]


def _cell(view: DatasetView, moved: Stability | None, *, target: bool = False) -> Cell:
    if moved is None:
        return Cell("not listed", style="quiet")
    if moved.value is None:
        places = min(decimals(moved.train), decimals(moved.test))
        detail = f"{number(moved.train, places)} → {number(moved.test, places)}"
    else:
        value = view.class_title(moved.value) if target and moved.value != MISSING else moved.value
        detail = f"{shorten(value, 24)}: {percent(moved.train or 0)} → {percent(moved.test or 0)}"
    return Cell(
        f"{'shift, ' * moved.shifted}{number(moved.psi, 2)}", detail, "strong" * moved.shifted
    )


def over_time(view: DatasetView) -> Blocks:
    periods = view.dataset.periods
    if periods:
        yield Grid([_scores(view, periods, _drawn(view)), _target(view, periods)])


def over_time_of_model(view: DatasetView, model: str) -> Blocks:
    periods = view.dataset.periods
    if periods and view.internal.scores(model):
        yield Grid([_scores(view, periods, [model]), _target(view, periods)])


def _span(period: Period) -> Cell:
    dates = period.start if period.start == period.end else f"{period.start} to {period.end}"
    return Cell(dates, count(period.rows, "row"))


def _scores(view: DatasetView, periods: Sequence[Period], models: Sequence[str]) -> Figure | None:
    places, series = view.internal.places(), []
    shown = [
        m
        for m in dict.fromkeys([*models, BASELINE])
        if any(p.scores.get(m) is not None for p in periods)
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
    scored = [period for period in periods if period.scores]
    caption = "Each period's test rows, scored together. Short periods are noisy: read the trend."
    chart = series_chart(series, [period.start for period in periods], view.metric_axis)
    table = Table.of(
        TableColumn("Period", map(_span, scored)),
        *(
            TableColumn(view.label(m), [number(p.scores.get(m), places) for p in scored])
            for m in shown
        ),
    )
    return Figure(
        f"{view.metric} by period",
        caption,
        chart,
        table,
        [Key(s.label, s.colour, "line") for s in series],
        key=f"{view.metric}-by-period",
    )


def _target(view: DatasetView, periods: Sequence[Period]) -> Figure:
    dataset, values = view.dataset, [period.target for period in periods]
    title = f"Mean {dataset.target}"
    if dataset.classes:
        title = f"Share of “{view.class_title(dataset.positive or dataset.classes[0])}”"
    places = decimals(max(abs(value or 0) for value in values))
    tips = [f"{_span(period).text}: {number(period.target, places)}" for period in periods]
    tested = next((i for i, period in enumerate(periods) if period.scores), 0)
    rows = "All rows but the final test set" if dataset.split.final_test_size else "All rows"
    caption = f"{rows}, in periods of about equal size."
    caption += " Those left of the dashed line only train." if tested else ""
    chart = series_chart(
        [Series(title, DATA, values, tips)],
        [p.start for p in periods],
        title,
        tested - 0.5 if tested else None,
    )
    table = Table.of(
        TableColumn("Period", map(_span, periods)),
        TableColumn(title, [number(v, places) for v in values]),
    )
    return Figure(f"{title} by period", caption, chart, table, key=f"{title}-by-period")


def methods(view: DatasetView) -> Iterator[str]:
    shifts = view.dataset.shifts
    if shifts:
        rows = {test_set.name: test_set.rows for test_set in view.cohorts}
        sets = listed(
            "each split's test rows" if shift.kind == "split" else rows[shift.name]
            for shift in shifts
        )
        yield (
            f"Shift in the target and the features, from the training rows to {sets}, was measured "
            "by the population stability index (Yurdakul and Naranjo, 2020) and tested by "
            "Pearson's chi-squared test, corrected for any groups or weights (Rao and Scott, 1984) "
            "and adjusted for the number of columns (Holm, 1979)."
        )


PARTS = [
    DatasetSection("shift", "Shift", of_dataset, after="external"),
    DatasetSection("time", "Over time", over_time, after="external"),
    CardSection("time", "Over time", over_time_of_model, after="external"),
    hooks.METHODS_OF_EVIDENCE.answered_by(methods),
]
