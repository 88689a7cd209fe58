"""Tells scores by fold, and one score for each model, from graded items."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from evalreport.core.errors import Answer, Refused, question
from evalreport.data.scores import wide
from evalreport.data.scores.comparable import check_comparable
from evalreport.data.scores.gradebook import ModelGrades
from evalreport.data.scores.names import FOLD_NAME, is_repeat, is_share
from evalreport.data.scores.reading import Chosen, Inquiry, table_of
from evalreport.data.scores.rules import MetricRule
from evalreport.data.scores.selection import chosen_rows, listing
from evalreport.data.scores.source import ScoreSource
from evalreport.data.scores.summaries import not_folds
from evalreport.data.scores.values import find_scores
from evalreport.metrics.grades import GradeScale
from evalreport.results.wording import count
from evalreport.study.schema.scores import ScoresSpec
from evalreport.study.schema.study import MetricSpec
from evalreport.study.study import Study
from evalreport.tasks.scores import FoldScores


def keyed(
    source: ScoreSource,
    spec: ScoresSpec,
    columns: Sequence[str],
    dataset: str,
    inquiry: Inquiry,
    *,
    folds: bool,
) -> tuple[ScoreSource, str | None]:
    """The source with one column for the key that `spec.id` names, and that column.

    `columns` are those that the metrics read. With no key at all, a model has one score.
    """
    names = tuple(spec.id or ())
    if not folds and (names or source.tool or source.table.has("id")):
        return wide.with_key(source, names) if names else (source, None)
    if source.tool:
        raise Refused(f"{source.name} is a log of graded items. Remove the dataset's fold.")
    written, source = source, wide.without_spreads(source)
    if source is not written:
        inquiry.state("Of a cell with a mean and a spread or rank, only the mean is read.")
    for name in filter(None, (*names, spec.sample, spec.run)):
        source = _without_summaries(source, spec, name, inquiry)
    if not names:
        # Before the key is added, which a list of the table's columns would show.
        find_scores(source, chosen_rows(source, spec.where), columns, spec.column, "")
        _check_one_score(source, spec, dataset)
    if len(names) != 1 or wide.ANY_NUMBER not in names[0]:
        return wide.with_key(source, names)
    if len(set(columns)) > 1 or spec.column:
        raise Refused(
            f'the columns like "{names[0]}" hold the only score, so there can be one metric, and '
            "no other column. For several, give the table a row for each fold."
        )
    return wide.by_fold(source, names[0], columns[0]), wide.FOLD


def _without_summaries(
    source: ScoreSource, spec: ScoresSpec, name: str, inquiry: Inquiry
) -> ScoreSource:
    """The source without rows such as "Mean" and "Std" in the column of folds or runs `name`."""
    if not source.table.has(name):
        return source
    column = source.table.find(name)
    labels = not_folds(source.distinct(column, chosen_rows(source, spec.where)))
    if not labels:
        return source
    inquiry.state(f'Not read: the rows whose "{column}" is {listing(labels)}, as summaries.')
    return wide.without_labels(source, column, tuple(labels))


def _check_one_score(source: ScoreSource, spec: ScoresSpec, dataset: str) -> None:
    """Refuses records that are more than one score, but for their samples and runs."""
    rows, table = chosen_rows(source, spec.where), source.table
    repeats = [source.text(table.find(name), rows) for name in (spec.sample, spec.run) if name]
    if len(rows) == (len(set(zip(*repeats, strict=True))) if repeats else 1):
        return
    cause = (
        f'{source.name} has no column "id", and {count(len(rows), "record")} where one score '
        "would have one."
    )
    varying = [name for name in table.names if len(source.distinct(name, rows)) > 1]
    folds = [name for name in varying if FOLD_NAME.fullmatch(name)]
    if folds:
        runs = [name for name in varying if is_repeat(name)]
        key = [*runs, *folds] if runs or len(folds) > 1 else folds[0]
        place = table_of("datasets", dataset)
        raise question(cause, Answer("they are the scores of folds", "fold", key, place))
    raise Refused(
        f'{cause} Name the column that tells them apart, with the dataset\'s id = "NAME" for items '
        f'or fold = "NAME" for folds, or choose one with where. It has {listing(table.names)}.',
        code="unknown-name",
        suggestion="id",
    )


def are_folds(study: Study, name: str, models: Sequence[Chosen]) -> bool:
    """Whether a dataset has scores by fold or one score for each model, and so has no items."""
    return bool(study.spec.datasets[name].fold) or all(m.item == wide.FOLD for m in models)


def check_folds(
    study: Study,
    name: str,
    models: Sequence[Chosen],
    metrics: Mapping[str, MetricSpec],
    inquiry: Inquiry,
) -> None:
    """Reports what the study asks of folds that only items have, and scores in different units."""
    spec, problems = study.spec.datasets[name], inquiry.problems
    keys = [f"datasets.{name}.{key}" for key in ("group", "weight") if getattr(spec, key)]
    keys += [key for key, _ in study.slicings(name)]
    keys += [f"metrics.{key}.average" for key, metric in metrics.items() if metric.average]
    keys += [f"metrics.{key}.gold" for key, metric in metrics.items() if metric.gold]
    if study.evaluation(name).examples:
        keys.append(study.evaluation_key(name, "examples"))
    if spec.path and all(model.spec.path for model in models):
        keys.append(f"datasets.{name}.path")
    held = "scores by fold" if spec.fold else "one score for each model"
    for key in keys:
        problems.at(key).add(f'needs a score for each item, and "{name}" has {held}. Remove it.')
    for model in models:
        if spec.fold and model.spec.run:
            problems.at("datasets", name).add(
                f'run cannot be used with fold. If each "{model.spec.run}" drew its own folds, '
                "list it in fold. If not, write sample in place of run, to average them."
            )
            break
    check_comparable(study, name, models, inquiry)


def task_of(
    scales: tuple[GradeScale, ...],
    models: Sequence[ModelGrades],
    rules: Mapping[str, MetricRule],
    test_share: float | None,
) -> FoldScores:
    """The task of these folds. A score that is named like a share can be at most 1, or 100."""
    ceilings = []
    for name, rule in rules.items():
        highest = np.concatenate([model.records.values[rule.column] for model in models]).max()
        possible = (1, 100) if is_share(name) or is_share(rule.column) else ()
        ceilings.append(next((most for most in possible if highest <= most), math.inf))
    return FoldScores(scales=scales, ceilings=tuple(ceilings), test_share=test_share)


def ask_about_folds(name: str, models: Sequence[Chosen], inquiry: Inquiry) -> None:
    """Asks whether items whose ids are named like folds are folds."""
    for model in models:
        columns = model.item.split("/")
        others = [column for column in columns if not FOLD_NAME.fullmatch(column)]
        if others != columns and all(map(is_repeat, others)):
            cause = (
                f'"{model.item}" is named like the folds of a cross-validation. Folds share rows, '
                "so counted as items they make every verdict too sure. Verdicts on folds also need "
                "the share of the rows that each tested, such as test_share = 0.1 for 10-fold, "
                "however often it was repeated."
            )
            return inquiry.ask(
                ("datasets", name),
                cause,
                ("they are folds", "fold", columns if len(columns) > 1 else columns[0]),
                ("they are independent items all the same", "group", False),
            )
    return None
