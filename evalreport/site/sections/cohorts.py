"""The final test set and the external sets, beside the estimate that ranked the models."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalreport import topics
from evalreport.report import against, hooks
from evalreport.report.blocks import Blocks, Details, Paragraph, Subheading
from evalreport.report.charts.kinds import IntervalChart, IntervalRow
from evalreport.report.figures import Cell, Figure, Footnotes, Table, wide_figure
from evalreport.report.score_tables import heading, score_cell
from evalreport.report.view import DatasetView, shared_places
from evalreport.results.base import BASELINE
from evalreport.results.cohorts import FINAL, Cohort, Profile
from evalreport.results.rounding import decimals, number
from evalreport.results.scores import Score
from evalreport.results.wording import count, joined, percent
from evalreport.site.sections.scores import all_metrics, method_notes, model_metrics

_MOST_DOTS = 24
_MOST_IN_VIEW = 14


def final_of_dataset(view: DatasetView) -> Blocks:
    if table := all_metrics(view, FINAL):
        yield _final_lead(view)
        yield None if view.externals else _forest(view, _foremost(view))
        yield from (table, *against.on_cohort(view, FINAL))
        yield from topics.gather(hooks.COHORT_OF_DATASET, view, FINAL)
        if not view.externals:
            yield Details("The rows on each side", [_described(view)])


def final_of_model(view: DatasetView, model: str) -> Blocks:
    if view.scores(model, FINAL):
        yield from (_final_lead(view), model_metrics(view, model, FINAL))
        yield from topics.gather(hooks.COHORT_OF_MODEL, view, model, FINAL)


def external_of_dataset(view: DatasetView) -> Blocks:
    if not view.externals:
        return
    yield from (_external_lead(view), _forest(view, _foremost(view)))
    for cohort in view.externals:
        yield Subheading(view.cohort_title(cohort))
        yield all_metrics(view, cohort) or Paragraph("No model has scores on these rows.")
        yield from against.on_cohort(view, cohort)
        yield from topics.gather(hooks.COHORT_OF_DATASET, view, cohort)
    yield Subheading("The cohorts")
    yield (table := _described(view)) and replace(table, rows=table.rows[:_MOST_IN_VIEW])
    if table and table.rows[_MOST_IN_VIEW:]:
        yield Details("More columns", [replace(table, rows=table.rows[_MOST_IN_VIEW:], notes=())])


def external_of_model(view: DatasetView, model: str) -> Blocks:
    if not view.externals or not view.scores(model):
        return
    yield from (_external_lead(view), _forest(view, [model]), _side_by_side(view, model))
    for cohort in view.externals:
        yield from topics.gather(hooks.COHORT_OF_MODEL, view, model, cohort)


def _final_lead(view: DatasetView) -> Paragraph:
    return Paragraph(
        f"{count(view.dataset.split.final_test_size or 0, 'row')} were set aside before anything "
        "else. Each model was refitted on the rest and scored on them once. These scores rank and "
        "select nothing, and their intervals describe that one fitted model.",
        "lead",
    )


def _external_lead(view: DatasetView) -> Paragraph:
    rows = view.dataset.development.rows if view.dataset.development else 0
    fitted = (
        f"A model that is trained here was fitted once, on {count(rows, 'row')} of {view.title}. "
    )
    return Paragraph(
        f"{fitted * any(map(view.trained, view.dataset.models))}These scores rank and tune "
        "nothing, and their intervals describe one fitted model.",
        "lead",
    )


def _sets(view: DatasetView) -> list[str]:
    return ["", *view.dataset.cohorts]


def _foremost(view: DatasetView) -> list[str]:
    """The best models, as many as a chart has room for."""
    models = [model for model in view.ranked if model != BASELINE]
    return models[: max(_MOST_DOTS // len(_sets(view)), 1)]


def _primary(view: DatasetView, model: str, cohort: str) -> Score:
    return view.scores(model, cohort).get(view.dataset.primary_metric, Score())


def _forest(view: DatasetView, models: Sequence[str]) -> Figure | None:
    if not view.dataset.cohorts or not (
        dots := [d for m in models for d in _dots(view, m, len(models) > 1)]
    ):
        return None
    notes, sets = Footnotes(), _sets(view)
    shown = models if len(models) == 1 else view.ranked
    places = shared_places(_primary(view, model, cohort) for model in models for cohort in sets)
    rows = [
        [view.cell(m), *(score_cell(_primary(view, m, c), places, notes) for c in sets)]
        for m in shown
    ]
    table = Table(["Model", *map(view.cohort_title, sets)], rows, notes=notes.lines())
    caption = (
        f"Bars are {view.level} intervals. A hollow dot is the estimate that ranked the models."
    )
    if len(shown) > len(models) + 1:
        caption += f" The best {len(models)} models are drawn; the table has them all."
    chart = IntervalChart(dots, view.metric_axis)
    return wide_figure(f"{view.metric} on each set of test rows", caption, chart, table)


def _dots(view: DatasetView, model: str, named: bool) -> Iterator[IntervalRow]:
    for cohort in _sets(view):
        if (score := _primary(view, model, cohort)).value is None:
            continue
        places = (
            decimals(score.value, score.low, score.high)
            if cohort
            else view.places(view.dataset.primary_metric)
        )
        dot, title = (
            view.estimate(model, score.value, score.low, score.high, places),
            view.cohort_title(cohort),
        )
        rows = count(view.dataset.cohorts[cohort].rows, "row") if cohort else ""
        yield replace(
            dot,
            label=dot.label if named else title,
            detail=", ".join(filter(None, [title * named, rows])),
            tip=f"{title}. {dot.tip}",
            remark="Worse than the internal estimate"
            if cohort and view.dataset.falls(cohort, model)
            else "",
            hollow=not cohort,
        )


def _side_by_side(view: DatasetView, model: str) -> Table:
    """Every metric on every set of test rows."""
    notes, sets, result = Footnotes(), _sets(view), view.dataset.models[model]
    columns = {
        metric: [
            view.scores(model, c).get(metric, Score(reason=result.validation(c).reason))
            for c in sets
        ]
        for metric in view.scores(model)
    }
    rows = [
        [
            heading(view, metric),
            *(
                score_cell(s, view.places(metric, c), notes)
                for s, c in zip(scores, sets, strict=True)
            ),
        ]
        for metric, scores in columns.items()
    ]
    heads = ["Metric", *map(view.cohort_title, sets)]
    return Table(
        heads, rows, notes=notes.lines() + method_notes(view, {m: [*s] for m, s in columns.items()})
    )


def _described(view: DatasetView) -> Table | None:
    if (development := view.dataset.development) is None:
        return None
    cohorts = [development, *view.dataset.cohorts.values()]
    rows = [[Cell("Rows"), *map(_size, cohorts)]]
    rows += _column(view, [each.target for each in cohorts], cohorts, target=True)
    for column in development.columns:
        found = [next((c for c in each.columns if c.name == column.name), None) for each in cohorts]
        rows += _column(view, found, cohorts)
    note = (
        "A number has its mean and standard deviation; a value, its share of the rows that have "
        "one."
    )
    if development.weighted:
        note += " These are unweighted."
        if plain := [each.title for each in cohorts if not each.weighted]:
            note += (
                f" {joined(plain, 'sets')} had no weights, so each row counts alike in the scores."
            )
    return Table(["", *(each.title for each in cohorts)], rows, notes=[note])


def _size(cohort: Cohort) -> Cell:
    groups = count(cohort.groups, "group") if cohort.groups else ""
    lacking = f"{cohort.rows_without_target:,} more had no target" * bool(
        cohort.rows_without_target
    )
    return Cell(count(cohort.rows), "; ".join(filter(None, [groups, lacking])))


def _column(
    view: DatasetView,
    profiles: Sequence[Profile | None],
    cohorts: Sequence[Cohort],
    *,
    target: bool = False,
) -> Iterator[list[Cell]]:
    first = profiles[0]
    assert first is not None
    # Of two values, the second says all.
    values: Sequence[str | None] = [*first.counts] or [None]
    if (
        len(values) == 2
        and not target
        and all(
            sum(profile.counts.values()) + profile.missing == cohort.rows
            for profile, cohort in zip(profiles, cohorts, strict=True)
            if profile
        )
    ):
        values = values[1:]
    if target and view.dataset.positive:
        values = [view.dataset.positive]
    for at, value in enumerate(values):
        name = (
            first.name
            if value is None
            else f"{first.name} = {view.class_title(value) if target else value}"
        )
        cells = (
            _cell(p, first, c.rows, value, says_missing=not at)
            for p, c in zip(profiles, cohorts, strict=True)
        )
        yield [Cell(name, style="strong" * target), *cells]


def _cell(
    profile: Profile | None, like: Profile, rows: int, value: str | None, *, says_missing: bool
) -> Cell:
    if profile is None or profile.missing == rows:
        return Cell("not recorded", style="quiet")
    missing = f"{profile.missing:,} missing" * (says_missing and bool(profile.missing))
    if value is not None and profile.counts:
        hits, known = profile.counts.get(value, 0), rows - profile.missing
        return Cell(
            percent(hits / known), "; ".join(filter(None, [f"{hits:,} of {known:,}", missing]))
        )
    if profile.mean is None:
        return Cell("rare values", missing, "quiet")
    places = decimals(like.mean, 0, like.std)
    spread = f"± {number(profile.std, places)}" * (profile.std is not None)
    return Cell(number(profile.mean, places), "; ".join(filter(None, [spread, missing])))
