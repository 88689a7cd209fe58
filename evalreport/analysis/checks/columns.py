"""Checks on single columns."""

from collections.abc import Sequence

import numpy as np

from evalreport.analysis.checks.check import Remark, Remarks, data_check, note, warning
from evalreport.data.columns import Column
from evalreport.data.fields import NumberField
from evalreport.data.parsing.identifiers import is_named_an_id, names_rows
from evalreport.data.parsing.numbers import quantity_kind
from evalreport.execution.experiment import Experiment
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count, joined, percent, quoted
from evalreport.tasks.labels import by_value, fold, unpunctuated

_NEARLY_EMPTY = 0.9
# A target has a trend if its correlation with time is at least this large.
_TREND = 0.5


@data_check("id-like-feature")
def id_like_feature(experiment: Experiment) -> Remarks:
    if not experiment.features:
        return None
    counters: list[str] = []
    names: list[str] = []
    for name, column in experiment.features.items():
        if _counts_time(experiment, column) and not is_named_an_id(name):
            continue
        if name in experiment.encoded and names_rows(name, column) and not quantity_kind(column):
            (counters if column.categories is None else names).append(quoted(name))
    remarks = _lost_trend(experiment)
    if counters:
        remarks.append(
            warning(
                f"Each of the {len(experiment.dataset.y):,} rows has its own whole number in "
                f"{joined(counters, 'columns')}, as with an identifier. A model can learn the "
                "file's order from it. Name it in id, time or drop."
            )
        )
    if names:
        remarks.append(
            note(
                f"At least 90% of the values of {joined(names, 'columns')} are distinct, so as "
                "categories they teach nothing. Name such a column in id, group or drop."
            )
        )
    return remarks


def _counts_time(experiment: Experiment, column: Column) -> bool:
    """Whether a forecast's feature rises with time, as a trend term does."""
    history = experiment.splitter.history
    if history is None or column.categories is not None:
        return False
    return bool((np.diff(column.values[np.argsort(history.ranks, kind="stable")]) > 0).all())


def _lost_trend(experiment: Experiment) -> list[Remark]:
    """A remark if a forecast was read without a counter, which may have been meant as a trend."""
    dataset, history = experiment.dataset, experiment.splitter.history
    if history is None:
        return []
    # A column of numbers that was read, and has no role, is one that only counts the rows.
    roles = {dataset.target_name, dataset.metadata.weight_name, *dataset.metadata.slices}
    roles |= {*dataset.columns, *dataset.metric_columns}
    counters = [
        quoted(name)
        for name, field in dataset.metadata.schema.fields.items()
        if isinstance(field, NumberField) and name not in roles and not is_named_an_id(name)
    ]
    if not counters:
        return []
    rows = experiment.development_rows
    y = history.y[rows]
    has_trend = np.ptp(y) > 0 and abs(np.corrcoef(history.steps[rows], y)[0, 1]) >= _TREND
    text = (
        f"No model gets {joined(counters, 'columns')}, since a column that counts the rows is left "
        f"out{', yet the target has a trend' if has_trend else ''}. If it counts time, list it in "
        "the dataset's features, with the others."
    )
    return [(warning if has_trend else note)(text)]


@data_check("constant-feature")
def constant_feature(experiment: Experiment) -> Remarks:
    if not experiment.features:
        return None
    names = [quoted(name) for name, column in experiment.features.items() if _is_constant(column)]
    if not names:
        return []
    subject = "1 feature has" if len(names) == 1 else f"{len(names):,} features have"
    return [note(f"{subject} one value, or none: {joined(names, 'columns')}. Add to drop.")]


def _is_constant(column: Column) -> bool:
    values = column.values if column.categories else column.values[~column.missing]
    return not len(values) or not np.ptp(values)


@data_check("nearly-empty-feature")
def nearly_empty_feature(experiment: Experiment) -> Remarks:
    if not experiment.features:
        return None
    empty = [
        f"{quoted(name)} ({percent(share)})"
        for name, column in experiment.features.items()
        if (share := float(column.missing.mean())) >= _NEARLY_EMPTY and not _is_constant(column)
    ]
    if not empty:
        return []
    return [
        note(
            f"Nearly all values are missing in {joined(empty, 'columns')}, so what a model learns "
            "there rests on few rows. Check the export, or add to drop."
        )
    ]


@data_check("quantity-as-category")
def quantity_as_category(experiment: Experiment) -> Remarks:
    if not experiment.features:
        return None
    kinds: dict[str, list[str]] = {}
    for name, column in experiment.features.items():
        if column.categories and name in experiment.encoded and (kind := quantity_kind(column)):
            middle = column.categories[len(column.categories) // 2]
            kinds.setdefault(kind, []).append(f"{quoted(name)} (such as {quoted(middle)})")
    return [
        warning(
            f"The values of {joined(names, 'columns')} seem to be {kind}, and are read as "
            "categories, so no model sees their order or size. Write them as plain numbers in one "
            "unit, in the file or with a loader."
        )
        for kind, names in kinds.items()
    ]


@data_check("label-variants")
def label_variants(experiment: Experiment) -> Remarks:
    dataset, remarks = experiment.dataset, []
    if not (dataset.task.labels or experiment.features):
        return None
    fix = "If they mean the same, spell them alike in the data."
    exact = set(map(fold, dataset.metadata.schema.read.exact))
    settled = dataset.task.ordered or fold(dataset.target_name) in exact
    if (
        dataset.task.labels
        and not settled
        and (same := _variants(dataset.task.labels, dataset.truth.class_rows))
    ):
        remarks.append(warning(f"The target has {'; '.join(same[:3])} as separate classes. {fix}"))
    for name, column in experiment.features.items():
        if fold(name) in exact or name not in experiment.encoded:
            continue
        if column.categories and len(column.categories) <= 1000:
            counts = np.bincount(column.values[~column.missing])
            if same := _variants(column.categories, counts):
                text = f"{quoted(name)} has {'; '.join(same[:3])} as separate categories."
                remarks.append(note(f"{text} {fix}"))
    return remarks


def _variants(labels: Sequence[str], counts: Array) -> list[str]:
    """A phrase for each set of labels that differ only in spelling, with their row counts."""
    alike: dict[str, list[str]] = {}
    for label, rows in zip(labels, counts, strict=False):
        plain = unpunctuated(by_value(label))
        alike.setdefault(plain, []).append(f"{quoted(label)} ({count(int(rows), 'row')})")
    return [joined(same, "spellings") for same in alike.values() if len(same) > 1]
