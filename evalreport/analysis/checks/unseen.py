"""The check for classes and categories that test rows have, and their training rows lack."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

import numpy as np

from evalreport.analysis.checks.check import Remark, Remarks, data_check, note, warning
from evalreport.data.columns import Column, Columns
from evalreport.data.dataset import Dataset
from evalreport.data.parsing.identifiers import names_rows
from evalreport.execution.experiment import Experiment
from evalreport.metrics.prediction import Array
from evalreport.resampling.splits import Split
from evalreport.results.wording import joined, quoted

# An unseen category is a warning, not a note, if at least this share of the test rows have one.
_MANY = 0.2
# Up to this many distinct dates may be meant as categories, such as a survey's waves.
_FEW_DATES = 12


def unseen_rows(column: Column, splits: Sequence[Split]) -> Array:
    """The test rows whose category is in none of their split's training rows."""
    unseen = [np.zeros(0, int)]
    if not column.categories:
        return unseen[0]
    for split in splits:
        seen = np.zeros(len(column.categories) + 1, bool)
        seen[column.values[split.train]] = seen[-1] = True
        unseen.append(split.test[~seen[column.values[split.test]]])
    return np.concatenate(unseen)


@data_check("unseen-values")
def unseen_values(experiment: Experiment) -> Remarks:
    if not experiment.splitter.trains:
        return None
    tests = {"test rows": experiment.splits.first_repeat}
    if experiment.final:
        tests["final test rows"] = (experiment.final,)
    remarks = [_dates(experiment, name) for name in experiment.features]
    remarks += [
        _in_external(experiment, external) for external in experiment.dataset.externals.values()
    ]
    return [*filter(None, remarks)] + [
        remark
        for rows, splits in tests.items()
        for remark in (_classes(experiment, splits, rows), _categories(experiment, splits, rows))
        if remark
    ]


def _dates(experiment: Experiment, name: str) -> Remark | None:
    """A warning for dates that are read as categories, since any later date will be new."""
    column, splits = experiment.features[name], experiment.splits
    if name not in experiment.as_categories or name not in experiment.dataset.metadata.schema.dates:
        return None
    if len(column.categories or ()) <= _FEW_DATES:
        return None
    unseen, tested = len(unseen_rows(column, splits.first_repeat)), len(splits.tested)
    lack = f"{unseen:,} of {tested:,} test rows have one that their training rows lack"
    return warning(
        f"The dates of {quoted(name)} are read as {len(column.categories or ()):,} categories, and "
        f"{lack if unseen else 'any later date will be new'}. A model knows nothing of such a "
        "value. Remove encode = false, which keeps a model from getting a trend, month and weekday."
    )


def _in_external(experiment: Experiment, external: Dataset) -> Remark | None:
    columns = {name: external.columns[name] for name in experiment.features}
    unseen = {
        n: np.flatnonzero(c.values >= len(c.categories) - c.unseen)
        for n, c in columns.items()
        if c.categories
    }
    return _remark(experiment, columns, unseen, len(external.y), f"rows of {external.title}")


def _classes(experiment: Experiment, splits: Sequence[Split], rows: str) -> Remark | None:
    target = experiment.dataset.target
    # With several folds, the rare-class check reports such a class.
    if len(splits) > 1 or not len(unseen := unseen_rows(target, splits)):
        return None
    labels = _commonest_categories(target, unseen)
    near = get_close_matches(labels[0], _commonest_categories(target, splits[0].train), 1, 0.7)
    hint = f" Is {quoted(labels[0])} the training rows' {quoted(near[0])}?" if near else ""
    return warning(
        f"{len(unseen):,} of {len(splits[0].test):,} {rows} are of a class that no training row "
        f"has: {joined([*map(quoted, labels)], 'classes')}. No model can get those right.{hint}"
    )


def _categories(experiment: Experiment, splits: Sequence[Split], rows: str) -> Remark | None:
    unseen = {name: unseen_rows(column, splits) for name, column in experiment.features.items()}
    return _remark(experiment, experiment.features, unseen, sum(len(s.test) for s in splits), rows)


def _remark(
    experiment: Experiment, columns: Columns, unseen: Mapping[str, Array], tested: int, rows: str
) -> Remark | None:
    counts = [
        (
            len(new),
            _example(name, columns[name], new),
        )
        for name, new in unseen.items()
        if len(new)
        and name in experiment.as_categories
        and not names_rows(name, experiment.features[name])
        and name not in experiment.dataset.metadata.schema.dates
    ]
    if not counts:
        return None
    counts.sort(key=lambda pair: -pair[0])
    return (warning if counts[0][0] >= _MANY * tested else note)(
        f"Of {tested:,} {rows}, some have a value that their training rows lack, in "
        f"{joined([text for _, text in counts], 'columns')}. A model knows nothing of such a "
        "value. If it is another spelling of a known one, spell them alike."
    )


def _commonest_categories(column: Column, rows: Array) -> list[str]:
    """The categories of these rows, commonest first."""
    codes, counts = np.unique(column.values[rows], return_counts=True)
    return [(column.categories or ())[code] for code in codes[np.argsort(-counts, kind="stable")]]


def _example(name: str, column: Column, rows: Array) -> str:
    return (
        f"{quoted(name)} ({len(rows):,}, such as {quoted(_commonest_categories(column, rows)[0])})"
    )
