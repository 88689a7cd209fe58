"""Checks that scores by fold, or single scores, are of real models and datasets, in one unit."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.data.scores.names import is_cost, is_loss, metric_column
from evalreport.data.scores.reading import Chosen, Inquiry
from evalreport.data.scores.selection import chosen_rows, listing
from evalreport.data.scores.source import ScoreSource
from evalreport.data.scores.summaries import descriptions, ends_in_mean, is_summary, summary_models
from evalreport.metrics.prediction import Array
from evalreport.study.schema.datasets import DatasetSpec
from evalreport.study.study import Study

# Scores within this factor of a hundred times another model's are taken for percentages.
_NEAR = 1.6


def check_comparable(study: Study, name: str, models: Sequence[Chosen], inquiry: Inquiry) -> None:
    """Reports summaries that pass for a model or dataset, and scores that differ in their unit."""
    _check_models(study, models, inquiry)
    with inquiry.problems.at("datasets", name).catching():
        _check_dataset(study, name, models)
        _check_metric(study, name, models)
    for column in models[0].scores:
        _check_signs(models, column, inquiry)
        _check_percentages(study, models, column, inquiry)


def _own_where(study: Study, model: Chosen) -> dict[str, object]:
    """The conditions that choose a model's records on every dataset."""
    spec = study.spec.models[model.model].scores
    return dict(spec.where) if spec else {}


def _primary(model: Chosen) -> str:
    return next(iter(model.scores))


def _check_models(study: Study, models: Sequence[Chosen], inquiry: Inquiry) -> None:
    """Reports each model that is a summary of the others, or a column such as "N"."""
    columns = [model.scores[_primary(model)].column for model in models]
    has_columns = len(set(columns)) == len(models) > 1
    labelled = {
        column if has_columns else ", ".join(map(str, _own_where(study, model).values())): model
        for model, column in zip(models, columns, strict=True)
    }
    if len(labelled) < len(models):
        return
    scores = {label: _all_scores(study, m, _primary(m)) for label, m in labelled.items()}
    for label in summary_models(scores) + (descriptions(scores) if has_columns else []):
        model = labelled[label]
        inquiry.problems.at(*model.place).add(
            f'"{label}" seems to sum up or describe the rest, and to be no model. Remove this '
            f"model, or if it is one, rename it and move it forward in {model.source.name}."
        )


def _all_scores(study: Study, model: Chosen, column: str) -> Array:
    """A model's scores in its file, on whichever dataset."""
    return np.asarray(
        model.source.grades(model.scores[column].column).values[_all_rows(study, model)]
    )


def _check_dataset(study: Study, name: str, models: Sequence[Chosen]) -> None:
    """Refuses a summary of the study's other datasets, which would count each of them twice."""
    if len(study.spec.datasets) < 2:
        return
    spec = study.spec.datasets[name]
    # A label that every dataset has, such as statistic = "mean", does not name this one.
    others = study.spec.datasets.values()
    own = [label for label in _labels(spec) if not all(label in _labels(of) for of in others)]
    label = next(filter(is_summary, own), None)
    if not label and own and not spec.fold and _is_mean_row(study, models):
        label = own[0]
    if label:
        raise Refused(
            f'"{label}" sums up the other datasets, and is none itself. Remove this dataset, or if '
            "it is one, rename it and move it up in its file."
        )


def _labels(spec: DatasetSpec) -> list[str]:
    """The cells and the column that choose a dataset's scores."""
    return [
        *map(str, spec.where.values()),
        *([spec.column] if isinstance(spec.column, str) else []),
    ]


def _is_mean_row(study: Study, models: Sequence[Chosen]) -> bool:
    """Whether each model's one score here is its last in the file, and the mean of its others."""
    columns = []
    for model in models:
        rows = _all_rows(study, model)
        if len(model.rows) > 1 or model.rows[0] != rows[-1]:
            return False
        columns.append(_all_scores(study, model, _primary(model)))
    return len({*map(len, columns)}) == 1 and ends_in_mean(np.column_stack(columns))


def _all_rows(study: Study, model: Chosen) -> Array:
    """A model's rows in its file, of whichever dataset."""
    return _rows_where(model.source, tuple(_own_where(study, model).items()))


@lru_cache(maxsize=256)
def _rows_where(source: ScoreSource, where: tuple[tuple[str, object], ...]) -> Array:
    return chosen_rows(source, dict(where))


def _check_metric(study: Study, name: str, models: Sequence[Chosen]) -> None:
    """Refuses scores that a column such as "metric" shows to be of different things."""
    first, column = models[0], metric_column(models[0].source.table.names)
    if column is None or len(first.source.coded(column)[1]) < 2:
        return
    having = (model for model in models if model.source.table.has(column))
    labels = [
        text for m in having for text in m.source.distinct(m.source.table.find(column), m.rows)
    ]
    labels = [*dict.fromkeys(labels)]
    if len(labels) > 1:
        raise Refused(
            f'its scores are of different metrics, as "{column}" says: {listing(labels)}. Choose '
            f'one with where = {{ "{column}" = "{labels[0]}" }}.'
        )
    for other, label in _metric_of_first(study, name, first, column):
        if labels and label != labels[0] and (is_loss(label) or is_loss(labels[0])):
            raise Refused(
                f'its scores are of "{labels[0]}", as "{column}" says, and those of "{other}" are '
                f'of "{label}", so one metric cannot stand for both. Define a metric for each, and '
                'give each dataset its own with evaluation = { metrics = ["NAME"] }.'
            )


def _metric_of_first(
    study: Study, name: str, model: Chosen, column: str
) -> Iterator[tuple[str, str]]:
    """The first dataset that has this one's primary metric, with what `column` says of it."""

    def primary(dataset: str) -> list[str]:
        return [key for _, key in study.named_metrics(dataset)][:1]

    other = next(other for other in study.spec.datasets if primary(other) == primary(name))
    where = study.spec.datasets[other].where
    # The other dataset may lie in another file.
    with suppress(Refused):
        if where:
            labels = model.source.distinct(column, chosen_rows(model.source, where))
            yield from ((other, label) for label in labels if len(labels) == 1)


def _check_signs(models: Sequence[Chosen], column: str, inquiry: Inquiry) -> None:
    """Reports a model whose scores are like 91.2, where another's 91.2% is read as 0.912."""
    in_percent = [model for model in models if _first_cell(model, column).endswith("%")]
    for model in models if in_percent else ():
        if model not in in_percent and (model.grades(column).values > 1).any():
            inquiry.problems.at(*model.place).add(
                f'its scores have no % sign, and those of "{in_percent[0].model}" have. Give the '
                "sign to all or to none."
            )


def _first_cell(model: Chosen, column: str) -> str:
    return next(iter(model.source.distinct(model.scores[column].column, model.rows)), "")


def _check_percentages(
    study: Study, models: Sequence[Chosen], column: str, inquiry: Inquiry
) -> None:
    """Reports a model whose scores are like 91.2 throughout, where another's are like 0.912."""
    # An error rate may be in percent. Other losses have units, and may well differ a hundredfold.
    has_units = is_loss(column) and not re.search(r"(?i)^(test.)?err|error.rate", column)
    if is_cost(column) or has_units or any(_first_cell(m, column).endswith("%") for m in models):
        return
    values = {model: pd.Series(_all_scores(study, model, column)).dropna() for model in models}
    shares = [m for m, of in values.items() if of.between(0, 1).all() and of.median() < 1]
    for model, of_model in values.items():
        if shares and model not in shares and of_model.between(0, 100).all():
            share = max(shares, key=lambda other: values[other].median())
            small, large = values[share].median(), of_model.median()
            if large / _NEAR < 100 * small < large * _NEAR:
                inquiry.problems.at(*model.place).add(
                    f'the scores of "{model.model}", about {large:.3g}, seem to be percentages, '
                    f'and those of "{share.model}", about {small:.3g}, fractions. Write all in '
                    f"one unit, or put a % sign after each percentage in {model.source.name}."
                )
