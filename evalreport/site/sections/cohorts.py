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
    Footnote,
    NotedCell,
    Table,
    TableColumn,
    folded,
    for_export,
    introduced,
    wide_figure,
)
from evalreport.report.scores import heading, is_trained, score_cell, score_dot
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.base import BASELINE
from evalreport.results.cohorts import Cohort, Profile
from evalreport.results.rounding import decimals, number, own_places, with_interval
from evalreport.results.scores import Score
from evalreport.results.wording import count, joined, percent
from evalreport.site.sections.scores import all_metrics, model_metrics, table_notes

_MOST_DOTS = 24
_MOST_IN_VIEW = 14
_MOST_QUOTED = 3
_FALLS = "Worse than the estimate that ranked the models, by more than chance explains."


def final_of_dataset(view: DatasetView) -> Blocks:
    final = _final(view)
    table = final and all_metrics(view, final)
    if not final or not table:
        return
    models = [model for model in view.dataset.models if model != BASELINE]
    lead = f"{final_glance_of_dataset(view)} {_set_aside(view, models)}"
    differences = against.on_cohort(view, final)
    blocks: list[Block | None] = [Paragraph(pairs.lead) for pairs in differences]
    # With external sets, their chart has this one too.
    blocks.append(table if view.externals else _by_test_set(view))
    blocks.append(None if view.externals else Details("Every metric on these rows", [table]))
    blocks.append(Details("The differences between models", differences))
    blocks += topics.gather(hooks.COHORT_OF_DATASET, view, final)
    if not view.externals:
        blocks.append(
            folded("The rows on each side", [_described(view)], key="the-rows-on-each-side")
        )
    yield from introduced(lead, blocks)


def final_of_model(view: DatasetView, model: str) -> Blocks:
    final = _final(view)
    if final and final.scores(model):
        lead = f"{_answer(view, model, [final], 'It')} {_set_aside(view, [model])}"
        more = topics.gather(hooks.COHORT_OF_MODEL, view, model, final)
        yield from introduced(lead, [model_metrics(view, model, final), *more])


def external_of_dataset(view: DatasetView) -> Blocks:
    if not view.externals:
        return
    blocks: list[Block | None] = [_forest(view)]
    for test_set in view.externals:
        inside: list[Block | None] = [
            all_metrics(view, test_set) or Paragraph("No model has scores on these rows.")
        ]
        for pairs in against.on_cohort(view, test_set):
            inside += [Paragraph(pairs.lead, "lead"), pairs]
        inside += topics.gather(hooks.COHORT_OF_DATASET, view, test_set)
        summary = f"{test_set.title}: every model and metric"
        blocks.append(Details(summary, for_export(inside, group=test_set.title)))
    described = _described(view, Fold(_MOST_IN_VIEW, "More columns"))
    blocks.append(folded("The rows of each set", [described], key="the-cohorts"))
    models = [model for model in view.dataset.models if model != BASELINE]
    lead = f"{external_glance_of_dataset(view)} {_from_elsewhere(view, models)}"
    yield from introduced(lead, blocks)


def external_of_model(view: DatasetView, model: str) -> Blocks:
    if not view.externals or not view.internal.scores(model):
        return
    blocks: list[Block | None] = [_side_by_side(view, model)]
    for test_set in view.externals:
        blocks += topics.gather(hooks.COHORT_OF_MODEL, view, model, test_set)
    lead = f"{_answer(view, model, view.externals, 'It')} {_from_elsewhere(view, [model])}"
    yield from introduced(lead, blocks)


def final_glance(view: DatasetView, model: str) -> str:
    """A card's line on the final test set."""
    final = _final(view)
    if not final or final.primary(model).value is None:
        return ""
    return _glance(view, model, final, f"on {count(final.cohort.rows, 'row')} set aside")


def external_glance(view: DatasetView, model: str) -> str:
    """A card's line on the external sets, which gives the worst of them."""
    if not view.externals or not view.internal.scores(model):
        return ""
    scored = _worst_first(view, model, view.externals)
    if not scored:
        return f"It has no {_metric(view)} on any external set."
    lacking = len(view.externals) - len(scored)
    text = _glance(view, model, scored[0], view.dataset.where(scored[0].name))
    if lacking:
        return f"{text} It has no score on {count(lacking, 'other set')}."
    fallen = [view.dataset.where(s.name) for s in scored if view.dataset.falls(s.name, model)]
    if len(fallen) > 1:
        worsens = view.dataset.metrics[view.dataset.primary_metric].worsens
        return f"{text} It also {worsens} {joined(fallen[1:], 'sets')}."
    if len(scored) > 1 and not fallen:
        return f"{text} That is the worst of {len(scored)} sets."
    return text


def final_glance_of_dataset(view: DatasetView) -> str:
    """How the chosen model did on the final test set."""
    final, model = _final(view), view.chosen[0]
    if not final or not any(map(final.scores, view.dataset.models)):
        return ""
    return _answer(view, model, [final], view.label(model))


def external_glance_of_dataset(view: DatasetView) -> str:
    """How the chosen model did on the external sets."""
    if not view.externals:
        return ""
    model = view.chosen[0]
    return _answer(view, model, view.externals, view.label(model))


def _final(view: DatasetView) -> TestSetView | None:
    return next((test_set for test_set in view.cohorts if test_set.is_final), None)


def _metric(view: DatasetView) -> str:
    return view.dataset.metrics[view.dataset.primary_metric].spoken


def _score(test_set: TestSetView, model: str) -> str:
    """A model's primary score with its interval, rounded as the set's tables round it."""
    score = test_set.primary(model)
    places = own_places(score.value, score.low, score.high, test_set.places())
    return with_interval(score.value, score.low, score.high, places=places)


def _worst_first(
    view: DatasetView, model: str, test_sets: Sequence[TestSetView]
) -> list[TestSetView]:
    """The sets on which a model has a score: those where it falls, and then the worst, first."""
    dataset = view.dataset
    oriented = dataset.metrics[dataset.primary_metric].oriented
    return sorted(
        (test_set for test_set in test_sets if test_set.primary(model).value is not None),
        key=lambda s: (not dataset.falls(s.name, model), oriented(s.primary(model).value or 0)),
    )


def _glance(view: DatasetView, model: str, test_set: TestSetView, where: str) -> str:
    info = view.dataset.metrics[view.dataset.primary_metric]
    verb = f"{info.worsens} to" if view.dataset.falls(test_set.name, model) else "is"
    void = ", but is void" if view.dataset.models[model].void else ""
    return f"{view.metric} {verb} {_score(test_set, model)} {where}{void}."


def _answer(view: DatasetView, model: str, test_sets: Sequence[TestSetView], subject: str) -> str:
    """A model's scores on these sets, and where they are shown to be worse than the internal."""
    dataset, scored = view.dataset, _worst_first(view, model, test_sets)
    lacking = [dataset.where(s.name) for s in test_sets if s not in scored]
    if not scored:
        return f"{subject} has no {_metric(view)} {joined(lacking, 'sets', 'or')}."
    scores = [f"{_score(s, model)} {dataset.where(s.name)}" for s in scored[:_MOST_QUOTED]]
    text = f"{subject} has {_metric(view)} {joined(scores, 'sets')}"
    if len(scored) > _MOST_QUOTED:
        text += f" ({_MOST_QUOTED} of {len(scored)} sets)"
    if dataset.primary(model).value is not None:
        inside = "on the internal test rows" if view.one_split else "in cross-validation"
        text += f", against {number(dataset.primary(model).value, view.primary_places(model))}"
        text += f" {inside}"
    sentences = [f"{text}."]
    fallen = [dataset.where(s.name) for s in scored if dataset.falls(s.name, model)]
    if fallen:
        which = f"The score {joined(fallen, 'sets')}" if len(scored) > 1 else "That"
        sentences.append(f"{which} is worse by more than chance explains.")
    if lacking:
        sentences.append(f"It has no score {joined(lacking, 'sets', 'or')}.")
    if dataset.models[model].void:
        sentences.append("These scores are void.")
    return " ".join(sentences)


def _set_aside(view: DatasetView, models: Sequence[str]) -> str:
    """What the final test set is, and how these models were fitted for it."""
    split = view.dataset.split
    size = count(split.final_test_size or 0, "row")
    rows, rest = f"Those {size}", "the rest"
    if split.final_from:
        rows, rest = f"The {size} from {split.final_from} on", "earlier rows"
    text = f"{rows} were set aside before anything else, and rank no model."
    refitted = _fitted(view, models)
    return f"{text} {refitted} refitted on {rest}, and scored once." if refitted else text


def _from_elsewhere(view: DatasetView, models: Sequence[str]) -> str:
    """What the external sets are for, and how these models were fitted for them."""
    text, fitted = "External rows rank and tune nothing.", _fitted(view, models)
    if not fitted or not view.dataset.development:
        return text
    rows = count(view.dataset.development.rows, "row")
    return f"{text} {fitted} fitted once, on {rows} of {view.title}."


def _fitted(view: DatasetView, models: Sequence[str]) -> str:
    """The subject and verb for those of the models that are trained here, or "" if none is."""
    trained = [model for model in models if is_trained(view, model)]
    if not trained:
        return ""
    if len(trained) < len(models):
        return "Each model that is trained here was"
    return "Each model was" if len(models) > 1 else "The model was"


def _test_sets(view: DatasetView) -> list[TestSetView]:
    return [view.internal, *view.cohorts]


def _by_test_set(view: DatasetView) -> Table:
    """Every model's primary score on every test set."""

    def cell(test_set: TestSetView, model: str) -> NotedCell:
        score = score_cell(test_set.primary(model), test_set.places())
        if test_set.is_internal or not view.dataset.falls(test_set.name, model):
            return score
        return replace(score, detail=[*score.detail, Footnote(_FALLS)], style="strong")

    methods = (s.primary(model).method for s in _test_sets(view) for model in view.ranked)
    scope = "On a final or external set, they describe one fitted model."
    return Table.of(
        TableColumn("Model", map(view.cell, view.ranked)),
        *(
            TableColumn(Cell(s.title, view.metric), [cell(s, model) for model in view.ranked])
            for s in _test_sets(view)
        ),
        notes=[f"With {view.intervals(*methods)}. {scope}"],
        fold=Fold(_MOST_IN_VIEW, "More models"),
        key=f"{view.metric}-on-each-set-of-test-rows",
        title=f"{view.metric} on each set of test rows",
    )


def _forest(view: DatasetView) -> Figure | None:
    """A forest plot of the primary scores on every test set, of as many models as fit."""
    rivals = [model for model in view.ranked if model != BASELINE]
    room = max(_MOST_DOTS // len(_test_sets(view)), 1)
    drawn = list(dict.fromkeys([view.chosen[0], *rivals]))[:room]
    models = [model for model in rivals if model in drawn]
    dots = [dot for model in models for dot in _dots(view, model, len(rivals) > 1)]
    if not dots:
        return None
    methods = (s.primary(model).method for s in _test_sets(view) for model in models)
    caption = (
        f"Bars are {view.intervals(*methods)}. A hollow dot is the estimate that ranked the models."
    )
    if len(models) < len(rivals):
        caption += f" {len(models)} of {len(rivals)} models are drawn."
    table, chart = _by_test_set(view), IntervalChart(dots, view.metric_axis)
    numbers = replace(table, fold=None, key="", title="")
    return wide_figure(table.title, caption, chart, numbers, key=table.key)


def _dots(view: DatasetView, model: str, named: bool) -> Iterator[IntervalRow]:
    for test_set in _test_sets(view):
        score = test_set.primary(model)
        if score.value is None:
            continue
        rows = "" if test_set.is_internal else count(test_set.cohort.rows, "row")
        falls = not test_set.is_internal and view.dataset.falls(test_set.name, model)
        dot = score_dot(view, model, score.value, score.low, score.high, test_set.places())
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
        notes=table_notes(view, {m: [score(s, m) for s in test_sets] for m in metrics}, test_sets),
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
    table = Table.of(*map(TableColumn, heads, zip(*rows, strict=True)), notes=[note], fold=fold)
    return replace(table, lead="The rows that models were developed on, beside each test set's.")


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
        if value not in profile.counts:
            return Cell("none or few", missing, "quiet")
        hits, known = profile.counts[value], rows - profile.missing
        return Cell(
            percent(hits / known), "; ".join(filter(None, [f"{hits:,} of {known:,}", missing]))
        )
    if profile.mean is None:
        return Cell("rare values", missing, "quiet")
    places = decimals(like.mean, 0, like.std)
    spread = f"± {number(profile.std, places)}" * (profile.std is not None)
    return Cell(number(profile.mean, places), "; ".join(filter(None, [spread, missing])))
