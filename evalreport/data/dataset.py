"""A dataset: typed columns, a coded target, and the role of each column."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from evalreport.data.columns import Column, Columns
from evalreport.data.history import History
from evalreport.data.io.table import RawTable
from evalreport.data.parsing.cells import Cells, as_categories
from evalreport.data.parsing.dates import date_formats
from evalreport.data.parsing.times import Times, read_times
from evalreport.data.roles import Roles
from evalreport.data.scores.gradebook import Gradebook
from evalreport.data.series import read_history
from evalreport.data.slicing import Slicing
from evalreport.data.text import TEXT
from evalreport.errors import Refused, within
from evalreport.hashing import digest
from evalreport.metrics.prediction import Array, Label, Truth
from evalreport.results.readings import Reading
from evalreport.results.wording import quoted
from evalreport.study.problems import Problems
from evalreport.study.schema.datasets import Classes, DatasetSpec
from evalreport.tasks.labels import UNMATCHED, as_text, fold, match
from evalreport.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows of a table that have a target. `y` holds class codes or numbers."""

    columns: Columns
    features: tuple[str, ...]
    target_name: str
    task: Task
    y: Array
    ids: Array
    rows_without_target: int = 0
    groups: Column | None = None
    timeline: Times | None = None
    split_column: Column | None = None
    held_out: Array | None = None
    slices: Columns = field(default_factory=dict)
    slicings: tuple[Slicing, ...] = ()
    # Its external sets, each of which has a `title`.
    externals: Mapping[str, "Dataset"] = field(default_factory=dict)
    title: str = ""
    id_name: str | None = None
    weights: Column | None = None
    weight_name: str | None = None
    # Those that metrics read, by the names that the study gives them.
    metric_columns: Columns = field(default_factory=dict)
    # The way in which the table writes numbers, where it shows one.
    decimal: str | None = None
    # The columns that hold predictions, still unread.
    predictions: Cells | None = None
    # The columns that examples show, as text.
    shown: Mapping[str, pd.Series] = field(default_factory=dict)
    # The target as series in time, where it is one to forecast.
    history: History | None = None
    # How the table spells each feature that a model encodes as dates.
    date_formats: Mapping[str, str] = field(default_factory=dict)
    # The features that only the models which ask for them get.
    on_request: tuple[str, ...] = ()
    # Every model's marks, where its rows are graded items.
    grades: Gradebook | None = None
    readings: tuple[Reading, ...] = ()

    @cached_property
    def truth(self) -> Truth:
        return self.task.truth(
            self.y,
            groups=self.groups and self.groups.values,
            weights=self.weights and self.weights.values,
            columns={name: column.spelt for name, column in self.metric_columns.items()},
        )

    def scaled_truth(self, splits: Iterable[tuple[Array, Array]]) -> Truth:
        """The truth, where each split's scored rows have the scales of its training rows."""
        if (history := self.history) is None:
            return self.truth
        scales = np.full(len(self.y), np.nan)
        for train, scored in splits:
            scales[scored] = history.scales(train)[history.series[scored]]
        return replace(self.truth, scales=scales)

    def features_for(self, requested: Iterable[str]) -> tuple[str, ...]:
        """Those that are open to a model which asks for these by name."""
        asked = set(map(fold, requested))
        return tuple(n for n in self.features if n not in self.on_request or fold(n) in asked)

    @property
    def times(self) -> Array | None:
        """Each row's rank among the distinct times."""
        return self.timeline.ranks if self.timeline else None

    @cached_property
    def strata(self) -> Array:
        return self.task.strata(self.y)

    @property
    def target(self) -> Column:
        return Column(self.y, tuple(self.task.labels) or None)

    def for_fits(self, features: Collection[str]) -> "Dataset":
        """Only what a worker needs to fit on these features."""
        columns = {name: column for name, column in self.columns.items() if name in features}
        externals = {name: each.for_fits(features) for name, each in self.externals.items()}
        return replace(
            self,
            columns=columns,
            ids=self.ids[:0],
            slices={},
            predictions=None,
            shown={},
            grades=None,
            externals=externals,
        )

    @cached_property
    def target_hash(self) -> str:
        """A hash of the target and its weights, whatever the order of the classes."""
        task, weights = self.task.unarranged, [self.weights.hash] if self.weights else []
        return digest(self.task.recoded(self.y, task), task.classes, task.positive, *weights)

    @cached_property
    def hash(self) -> str:
        columns = [(name, self.columns[name].hash) for name in self.features]
        # With no features, only their names tell one set of rows from another.
        return digest(self.target_hash, columns or self.ids.tolist())


_TARGET_READERS: dict[str, Callable[[Cells, str], Column]] = {
    "labels": Cells.labels,
    "numbers": partial(Cells.numbers, advice=" If the values are classes, use classifiers."),
}


def _merges(classes: Mapping[str, str]) -> bool:
    return len(set(classes.values())) < len(classes)


def target_column(cells: Cells, name: str, kind: type[Task], classes: Classes | None) -> Column:
    """The target's cells. Labels that `classes` gives one title become that title."""
    column = _TARGET_READERS[kind.cells](cells, name)
    if not (isinstance(classes, dict) and _merges(classes)):
        return column
    found = match(column.spelt, list(classes))
    if (odd := (found == UNMATCHED) & ~column.missing).any():
        label = quoted(as_text(column.spelt[odd][0]))
        raise Refused(f"must list every class of the target, and lacks {label}.", "classes")
    return as_categories(pd.Series(np.array([*classes.values(), ""])[found], dtype=TEXT))


def read_target(
    cells: Cells,
    name: str,
    kind: type[Task],
    positive: Label | None = None,
    classes: Classes | None = None,
    *,
    trains: bool = True,
) -> tuple[Task, Array, Array]:
    """The task, the positions of the rows that have a target, and those rows' coded targets."""
    column = target_column(cells, name, kind, classes)
    merged = False
    if isinstance(classes, dict) and (merged := _merges(classes)):
        if (stated := match([as_text(positive)], list(classes))[0]) != UNMATCHED:
            positive = [*classes.values()][stated]
        classes = list(dict.fromkeys(classes.values()))
    if not len(kept := np.flatnonzero(~column.missing)):
        raise Refused(f'column "{name}" is empty.')
    values = column.values[kept]
    if trains and not np.ptp(values):
        raise Refused(f'column "{name}" has the same value in every row: nothing to predict.')
    dtype = cells.table.frame[name].dtype
    titles = [*classes.values()] if isinstance(classes, dict) else []
    if positive in titles:
        positive = list(classes or ())[titles.index(str(positive))]
    task, y = kind.of(
        values, (False, True) if dtype.kind == "b" and not merged else column.categories, positive
    )
    if trains:
        task.check_learnable(y)
    if classes is None and getattr(dtype, "ordered", False):
        classes = [*dtype.categories[match(dtype.categories, task.labels) != UNMATCHED]]
    if classes:
        with within("classes"):
            plain, task = task, task.arranged([*classes], titles)
        y = plain.recoded(y, task)
    y.flags.writeable = False
    return task, kept, y


def make_dataset(
    table: RawTable,
    roles: Roles,
    spec: DatasetSpec,
    kind: type[Task],
    problems: Problems,
    *,
    trains: bool,
) -> Dataset | None:
    """A table's columns in their roles, or None where a problem was reported."""
    before, kept = len(problems), np.arange(len(table.frame))
    try:
        task, kept, y = read_target(
            Cells(table, spec.read), roles.target, kind, spec.positive, spec.classes, trains=trains
        )
    except Refused as refusal:
        problems.add(replace(refusal, key=refusal.key or "target"))
    cells = Cells(table if len(kept) == len(table.frame) else table.take(kept), spec.read)
    columns: dict[str, Column] = {}
    for name in dict.fromkeys([*roles.features, *roles.slices, *roles.metric_columns.values()]):
        with problems.catching():
            columns[name] = (cells.categories if name in roles.categorical else cells.column)(name)
    with problems.at("id").catching():
        ids = kept if roles.id is None else read_ids(cells, roles.id)
    groups = times = split_column = weights = None
    with problems.at("weight").catching():
        if roles.weight:
            weights = read_weights(cells, roles.weight)
    with problems.at("group").catching():
        if spec.group and roles.group:
            groups = read_groups(cells, roles.group, spec.group.pattern)
    with problems.at("time").catching():
        if spec.time:
            times = read_times(cells, roles.time, spec.time)
    with problems.catching():
        if roles.split:
            split_column = as_categories(cells.require(roles.split))
    if roles.series and not kind.forecasts:
        problems.at("series").add("is for a forecast of numbers. Name the column in slices.")
    if len(problems) > before:
        return None
    history, formats = None, {}
    with problems.catching():
        if times and kind.forecasts:
            history = read_history(cells, roles.series, times, y, roles.period, problems.key)
    for name in roles.dates:
        stated = spec.time.format if spec.time and roles.time == (name,) else None
        with problems.catching():
            formats[name] = stated or read_date_format(cells, name)
    if len(problems) > before:
        return None
    predictions = replace(cells.table, frame=cells.table.frame[list(roles.predictions)])
    return Dataset(
        columns={name: columns[name] for name in roles.features},
        features=roles.features,
        target_name=roles.target,
        task=task,
        y=y,
        ids=ids,
        rows_without_target=len(table.frame) - len(kept),
        groups=groups,
        timeline=times,
        split_column=split_column,
        held_out=cells.table.held_out,
        slices={name: columns[name] for name in roles.slices},
        slicings=roles.slicings,
        id_name=roles.id,
        weights=weights,
        weight_name=roles.weight,
        metric_columns={name: columns[found] for name, found in roles.metric_columns.items()},
        decimal=cells.decimal,
        predictions=Cells(predictions, spec.read) if roles.predictions else None,
        shown={name: cells.written(name) for name in roles.shown},
        history=history,
        date_formats=formats,
        on_request=roles.on_request,
        readings=(*(times.readings if times else ()), *(history.readings if history else ())),
    )


def read_ids(cells: Cells, name: str) -> Array:
    text = cells.require(name)
    if (repeated := text.duplicated().to_numpy()).any():
        where = cells.table.place(int(repeated.argmax()))
        raise Refused(
            f'column "{name}" must name each row once, but {where} repeats an earlier row.'
        )
    return np.asarray(text, dtype=object)


def read_weights(cells: Cells, name: str) -> Column:
    column = cells.numbers(name)
    for bad, fault in ((column.missing, "has none"), (column.values < 0, "is negative")):
        if bad.any():
            where = cells.table.place(int(bad.argmax()))
            raise Refused(f'column "{name}" needs a weight of 0 or more, but {where} {fault}.')
    if not column.values.any():
        first, last = cells.table.place(0), cells.table.place(len(column.values) - 1)
        raise Refused(f'column "{name}" is 0 in every row, from {first} to {last}.')
    return column


def read_groups(cells: Cells, name: str, pattern: str | None) -> Column:
    text = cells.as_in_training(cells.require(name))
    if pattern is None:
        return as_categories(text)
    found, search = {}, re.compile(pattern).search
    for cell in text.unique():
        match = search(cell)
        found[cell] = match and match[min(1, match.re.groups)]
        if not found[cell]:
            where = cells.table.place(int((text == cell).to_numpy().argmax()))
            raise Refused(f'finds no group in "{cell}", in {where}.', "pattern")
    return as_categories(text.map(found))


def read_date_format(cells: Cells, name: str) -> str:
    """The format of a column of dates, in which cells may be empty."""
    text = cells.text(name)
    distinct = text[text != ""].drop_duplicates()
    if not (forms := date_formats(distinct)):
        example = f', such as "{distinct.iloc[0][:80]}",' if len(distinct) else ""
        raise Refused(
            f'a model encodes "{name}" as "calendar", but its cells{example} are not all dates '
            "that are spelt alike. Write them as 2024-01-31."
        )
    if len(forms) > 1:
        raise Refused(
            f'the dates of column "{name}" could be day first or month first. Write them as '
            f'2024-01-31, or set time = {{ column = "{name}", format = "{forms[0].strptime}" }}.',
            code="ambiguous",
        )
    return forms[0].strptime
