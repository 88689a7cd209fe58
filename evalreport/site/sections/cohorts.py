"""The final test set and the external sets, beside the estimate that ranked the models."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalreport import topics
from evalreport.report import against, hooks
from evalreport.report.blocks import Block, Blocks, Details, Paragraph
from evalreport.report.charts.kinds import IntervalChart, IntervalRow
from evalreport.report.figures import (
    Cell,
    Figure,
    Fold,
    Table,
    TableColumn,
    folded,
    for_export,
    headed,
    introduced,
    wide_figure,
)
from evalreport.report.formats import shared_places
from evalreport.report.scores import heading, score_cell, score_dot
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.base import BASELINE
from evalreport.results.cohorts import Cohort, Profile
from evalreport.results.rounding import decimals, number
from evalreport.results.scores import Score
from evalreport.results.wording import count, joined, percent
from evalreport.site.sections.scores import all_metrics, is_trained, method_notes, model_metrics

_MOST_DOTS = 24
_MOST_IN_VIEW = 14


def final_of_dataset(view: DatasetView) -> Blocks:
    final = _final(view)
    table = final and all_metrics(view, final)
    if not final or not table:
        return
    lead, differences = _final_lead(view), against.on_cohort(view, final)
    forest = None if view.externals else _forest(view, _foremost(view))
    yield from introduced(lead, [forest, table, *_further(view, final, differences)])
    if not view.externals:
        rows = folded("The rows on each side", [_described(view)], key="the-rows-on-each-side")
        yield from for_export([rows], lead=lead)


def final_of_model(view: DatasetView, model: str) -> Blocks:
    final = _final(view)
    if final and final.scores(model):
        more = topics.gather(hooks.COHORT_OF_MODEL, view, model, final)
        yield from introduced(_final_lead(view), [model_metrics(view, model, final), *more])


def external_of_dataset(view: DatasetView) -> Blocks:
    if not view.externals:
        return
    blocks: list[Block | None] = [_forest(view, _foremost(view))]
    for test_set in view.externals:
        scores = all_metrics(view, test_set) or Paragraph("No model has scores on these rows.")
        more = _further(view, test_set, against.on_cohort(view, test_set))
        blocks += headed(test_set.title, [scores, *more])
    described = _described(view, Fold(_MOST_IN_VIEW, "More columns"))
    blocks += headed("The cohorts", [described], key="the-cohorts")
    yield from introduced(_external_lead(view), blocks)


def external_of_model(view: DatasetView, model: str) -> Blocks:
    if not view.externals or not view.internal.scores(model):
        return
    blocks: list[Block | None] = [_forest(view, [model]), _side_by_side(view, model)]
    for test_set in view.externals:
        blocks += topics.gather(hooks.COHORT_OF_MODEL, view, model, test_set)
    yield from introduced(_external_lead(view), blocks)


def _final(view: DatasetView) -> TestSetView | None:
    return next((test_set for test_set in view.cohorts if test_set.is_final), None)


def _further(view: DatasetView, test_set: TestSetView, differences: Sequence[Table]) -> Blocks:
    """What follows the scores on a test set: the differences there, and what topics add."""
    for table in differences:
        yield Paragraph(table.lead, "lead")
        yield Details("Show the differences", [table])
    yield from topics.gather(hooks.COHORT_OF_DATASET, view, test_set)


def _final_lead(view: DatasetView) -> str:
    split = view.dataset.split
    rows, rest = count(split.final_test_size or 0, "row"), "the rest"
    if split.final_from:
        rows, rest = f"The {rows} from {split.final_from} on", "earlier rows"
    models = [model for model in view.dataset.models if model != BASELINE]
    refitted = f"Each model was refitted on {rest} and scored on them once."
    if not all(is_trained(view, model) for model in models):
        refitted = f"Each model was scored on them once, refitted on {rest} if it is trained here."
    return (
        f"{rows} were set aside before anything else. {refitted} These scores rank and select "
        "nothing, and their intervals describe one fitted model."
    )


def _external_lead(view: DatasetView) -> str:
    text = "These scores rank and tune nothing, and their intervals describe one fitted model."
    if not any(is_trained(view, model) for model in view.dataset.models):
        return text
    assert view.dataset.development
    rows = count(view.dataset.development.rows, "row")
    return f"A model that is trained here was fitted once, on {rows} of {view.title}. {text}"


def _test_sets(view: DatasetView) -> list[TestSetView]:
    return [view.internal, *view.cohorts]


def _foremost(view: DatasetView) -> list[str]:
    """The best models, as many as a chart has room for."""
    models = [model for model in view.ranked if model != BASELINE]
    return models[: max(_MOST_DOTS // len(_test_sets(view)), 1)]


def _forest(view: DatasetView, models: Sequence[str]) -> Figure | None:
    """A forest plot of the models' primary scores on every test set."""
    dots = [dot for model in models for dot in _dots(view, model, len(models) > 1)]
    if not dots:
        return None
    test_sets, listed = _test_sets(view), models if len(models) == 1 else view.ranked
    places = shared_places(test_set.primary(model) for model in models for test_set in test_sets)
    table = Table.of(
        TableColumn("Model", map(view.cell, listed)),
        *(
            TableColumn(s.title, [score_cell(s.primary(m), places) for m in listed])
            for s in test_sets
        ),
    )
    caption = (
        f"Bars are {view.level} intervals. A hollow dot is the estimate that ranked the models."
    )
    if len(listed) > len(models) + 1:
        caption += f" The best {len(models)} models are drawn; the table has them all."
    title, key = (
        f"{view.metric} on each set of test rows",
        f"{view.metric}-on-each-set-of-test-rows",
    )
    return wide_figure(title, caption, IntervalChart(dots, view.metric_axis), table, key=key)


def _dots(view: DatasetView, model: str, named: bool) -> Iterator[IntervalRow]:
    for test_set in _test_sets(view):
        score = test_set.primary(model)
        if score.value is None:
            continue
        if test_set.is_internal:
            places, rows, falls = test_set.places(), "", False
        else:
            places = decimals(score.value, score.low, score.high)
            rows = count(test_set.cohort.rows, "row")
            falls = view.dataset.falls(test_set.name, model)
        dot = score_dot(view, model, score.value, score.low, score.high, places)
        yield replace(
            dot,
            label=dot.label if named else test_set.title,
            detail=", ".join(filter(None, [test_set.title if named else "", rows])),
            tip=f"{test_set.title}. {dot.tip}",
            remark="Worse than the internal estimate" if falls else "",
            hollow=test_set.is_internal,
        )


def _side_by_side(view: DatasetView, model: str) -> Table:
    """One model's score for every metric on every test set."""
    test_sets, metrics = _test_sets(view), [*view.internal.scores(model)]

    def score(test_set: TestSetView, metric: str) -> Score:
        reason = view.dataset.models[model].validation(test_set.name).reason
        return test_set.scores(model).get(metric, Score(reason=reason))

    return Table.of(
        TableColumn("Metric", [heading(view, metric) for metric in metrics]),
        *(
            TableColumn(s.title, [score_cell(score(s, m), s.places(m)) for m in metrics])
            for s in test_sets
        ),
        notes=method_notes(view, {m: [score(s, m) for s in test_sets] for m in metrics}),
    )


def _described(view: DatasetView, fold: Fold | None = None) -> Table:
    """The development rows beside each cohort's: their number, their target and their columns."""
    development = view.dataset.development
    assert development
    cohorts = [development, *view.dataset.cohorts.values()]
    rows = [[Cell("Rows"), *map(_size, cohorts)]]
    rows += _profile_rows(view, [cohort.target for cohort in cohorts], cohorts, target=True)
    by_name = [{profile.name: profile for profile in cohort.columns} for cohort in cohorts]
    for column in development.columns:
        rows += _profile_rows(view, [profiles.get(column.name) for profiles in by_name], cohorts)
    note = (
        "A number has its mean and standard deviation; a value, its share of the rows that have "
        "one."
    )
    if development.weighted:
        note += " These are unweighted."
        plain = [cohort.title for cohort in cohorts if not cohort.weighted]
        if plain:
            note += (
                f" {joined(plain, 'sets')} had no weights, so each row counts alike in the scores."
            )
    heads = ["", *(cohort.title for cohort in cohorts)]
    return Table.of(*map(TableColumn, heads, zip(*rows, strict=True)), notes=[note], fold=fold)


def _size(cohort: Cohort) -> Cell:
    groups = count(cohort.groups, "group") if cohort.groups else ""
    lacking = f"{cohort.rows_without_target:,} more had no target" * bool(
        cohort.rows_without_target
    )
    return Cell(count(cohort.rows), "; ".join(filter(None, [groups, lacking])))


def _profile_rows(
    view: DatasetView,
    profiles: Sequence[Profile | None],
    cohorts: Sequence[Cohort],
    *,
    target: bool = False,
) -> Iterator[list[Cell]]:
    """The table's rows for one column of the data: one for a number, or one for each value."""
    first = profiles[0]
    assert first is not None
    # For a binary column one row is enough, since the other is its complement.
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
    for i, value in enumerate(values):
        name = (
            first.name
            if value is None
            else f"{first.name} = {view.class_title(value) if target else value}"
        )
        cells = (
            _cell(p, first, c.rows, value, says_missing=not i)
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
