"""Reads a table's columns in their roles, to make a Dataset."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused, within
from evalreport.data.backtest import Cutoffs, check_targets, read_cutoffs
from evalreport.data.columns import Column
from evalreport.data.dataset import Dataset, Metadata
from evalreport.data.io.table import RawTable
from evalreport.data.outside.split_column import find_split_column
from evalreport.data.parsing.cells import Cells, as_categories
from evalreport.data.parsing.identifiers import (
    has_subjects,
    is_identifier,
    is_named_an_id,
    names_subjects,
)
from evalreport.data.parsing.times import read_times
from evalreport.data.roles import Roles
from evalreport.data.schema import SchemaBuilder, check_read
from evalreport.data.series import read_history
from evalreport.data.target import read_target, reads_as_boolean
from evalreport.metrics.prediction import Array
from evalreport.results.findings import Reading
from evalreport.results.wording import quoted
from evalreport.study.problems import Problems
from evalreport.study.schema.datasets import DatasetSpec
from evalreport.tasks.task import Task


def make_dataset(
    table: RawTable,
    roles: Roles,
    spec: DatasetSpec,
    kind: type[Task],
    problems: Problems,
    *,
    trains: bool,
    known_to_models: Sequence[Sequence[str]] = (),
) -> Dataset | None:
    """Makes a Dataset of a table's columns. Returns None if a problem was reported."""
    before, kept = len(problems), np.arange(len(table.frame))
    with problems.catching():
        check_read(table, spec.read)
    target_builder = SchemaBuilder(Cells(table, spec.read))
    try:
        target = read_target(
            target_builder,
            roles.target,
            kind,
            spec.positive,
            spec.classes,
            trains=trains,
            known_to_models=() if spec.given("positive") else known_to_models,
        )
        kept = target.rows
    except Refused as refusal:
        problems.add(replace(refusal, key=refusal.key or "target"))
    cells = (
        target_builder.cells if len(kept) == len(table.frame) else target_builder.cells.take(kept)
    )
    builder = replace(target_builder, cells=cells)
    groups = times = cutoffs = split_column = weights = None
    with problems.at("time").catching():
        if spec.time:
            times = read_times(cells, roles.time, spec.time)
    with problems.at("cutoff").catching():
        if roles.cutoff and not kind.forecasts:
            raise Refused("is for a forecast of numbers.")
        if roles.cutoff and times:
            cutoffs = read_cutoffs(cells, roles.cutoff, roles.time[0], times.spec)
    columns: dict[str, Column] = {}
    for name in dict.fromkeys([*roles.features, *roles.slices, *roles.metric_columns.values()]):
        with problems.catching():
            if roles.time == (name,) and name in roles.features and times is None:
                continue
            if roles.time == (name,) and times and times.format and name in roles.dates:
                columns[name] = builder.dates(name, times.format)
            elif name in roles.dates:
                columns[name] = builder.dates(name)
            elif name in roles.categorical:
                columns[name] = builder.categories(name)
            else:
                columns[name] = builder.column(name, feature=name in roles.features)
    with problems.at("id").catching():
        ids = kept if roles.id is None else _ids(cells, roles.id, cutoffs)
    with problems.at("weight").catching():
        if roles.weight:
            weights = checked_weights(cells, roles.weight, builder.numbers(roles.weight))
    with problems.at("group").catching():
        if spec.group and roles.group:
            groups = read_groups(builder, roles.group, spec.group.pattern)
    with problems.catching():
        if roles.split:
            split_column = as_categories(builder.names(roles.split))
    if roles.series and not kind.forecasts:
        problems.at("series").add("is for a forecast of numbers. Name the column in slices.")
    if len(problems) > before:
        return None
    history = None
    with problems.catching():
        if times and kind.forecasts:
            history = read_history(
                builder, roles.series, times, target.y, roles.period, problems.key, cutoffs
            )
            history = replace(history, repeated=roles.repeated)
            if cutoffs:
                with within("target"):
                    check_targets(history.places, target.y, cells.table, roles.target)
    features, on_request = _without_identifiers(roles, spec, columns, builder)
    if roles.features and not features:
        problems.add(
            f"has no feature but {quoted(roles.features[0])}, which only names the rows. If it "
            "says something of them, list it in features."
        )
    if len(problems) > before:
        return None
    split_flags = find_split_column(cells) if roles.predictions else None
    flag_columns = (
        [split_flags.column] if split_flags and split_flags.column not in roles.predictions else []
    )
    predicted = cells.table.frame[[*roles.predictions, *flag_columns]]
    predictions = replace(cells.table, frame=predicted, own={})
    for name in (name for name in features if name in cells.table.own):
        own = cells.table.own[name].series
        if own.dtype.kind == "f" and np.isinf(own.to_numpy(float, na_value=0)).any():
            text = f"{quoted(name)} holds infinity, which checks and the encoding take for missing."
            builder.state(name, text)
    readings: list[Reading] = [*dict.fromkeys(builder.readings)]
    readings += [*(times.readings if times else ()), *(history.readings if history else ())]
    return Dataset(
        columns={name: with_own(columns[name], name, cells, roles) for name in features},
        features=features,
        target_name=roles.target,
        task=target.task,
        y=target.y,
        ids=ids,
        groups=groups,
        timeline=times,
        split_column=split_column,
        held_out=cells.table.held_out,
        weights=weights,
        metric_columns={name: columns[column] for name, column in roles.metric_columns.items()},
        history=history,
        group_names=groups,
        on_request=on_request,
        metadata=Metadata(
            rows_without_target=len(table.frame) - len(kept),
            target_reads_as_boolean=reads_as_boolean(table, roles.target),
            slices={name: columns[name] for name in roles.slices},
            slicings=roles.slicings,
            identifiers=tuple(name for name in roles.features if name not in features),
            id_name=roles.id,
            weight_name=roles.weight,
            schema=builder.schema(),
            predictions=Cells(predictions, spec.read) if roles.predictions else None,
            shown={name: cells.written(name) for name in roles.shown},
            subjects={} if spec.denies_groups or not trains else _subjects(cells, roles),
            readings=tuple(readings),
        ),
    )


def with_own(column: Column, name: str, cells: Cells, roles: Roles) -> Column:
    """A feature with the caller's own cells, if any. Only what the study states changes them."""
    own = cells.table.own.get(name)
    if own is None:
        return column
    series = own.series
    if cells.read.missing_in(name):
        series = series.mask(column.missing)
    if name in roles.categorical:
        return replace(column, own=own.as_categories(series))
    return replace(column, own=own.holding(series))


def _without_identifiers(
    roles: Roles, spec: DatasetSpec, columns: dict[str, Column], builder: SchemaBuilder
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Returns the features without row identifiers, and the features that models must name.

    An identifier that some model names is kept, and is in both.
    """
    training_rows = slice(len(builder.cells.parts[0].table.frame))
    identifiers = [
        name
        for name in roles.features
        if spec.features is None
        and name not in (*roles.time, *roles.categorical, *roles.dates)
        and is_identifier(name, columns[name].take(training_rows))
    ]
    if len(identifiers) == len(roles.features):
        # A curve of y over x = 1, 2, 3 has no other feature.
        identifiers = [name for name in identifiers if is_named_an_id(name)]
    for name in identifiers:
        effect = "it is no feature. To use it, list it in features"
        if name in roles.named_by_models:
            effect = "only a model that lists it in features, or encodes it, gets it"
        builder.state(name, f"{quoted(name)} only names or counts the rows, so {effect}.")
    named = [name for name in identifiers if name in roles.named_by_models]
    features = (name for name in roles.features if name not in identifiers or name in named)
    return tuple(features), (*roles.on_request, *named)


def _subjects(cells: Cells, roles: Roles) -> dict[str, Column]:
    """The columns, even dropped ones, whose names and repeated values suggest subject ids."""
    other_roles = (
        roles.target,
        roles.id,
        roles.split,
        *roles.series,
        *roles.time,
        *roles.predictions,
    )
    columns = {
        name: as_categories(cells.text(name).str.casefold())
        for name in cells.table.names
        if name not in other_roles and names_subjects(name)
    }
    return {name: column for name, column in columns.items() if has_subjects(name, column)}


def _ids(cells: Cells, name: str, cutoffs: Cutoffs | None) -> Array:
    """Each row's id. A backtest's history is never tested, and needs none."""
    if cutoffs is None:
        return read_ids(cells, name)
    ids = np.array([f"history {row}" for row in range(len(cells.table.frame))], object)
    ids[cutoffs.rows] = read_ids(cells.take(cutoffs.rows), name)
    return ids


def read_ids(cells: Cells, name: str) -> Array:
    """Each row's id, as text. An empty or repeated one is refused."""
    text = cells.require(name)
    repeated = text.duplicated().to_numpy()
    if repeated.any():
        where = cells.table.place(int(repeated.argmax()))
        raise Refused(
            f'column "{name}" must name each row once, but {where} repeats an earlier row.'
        )
    return np.asarray(text, dtype=object)


def checked_weights(cells: Cells, name: str, column: Column) -> Column:
    """The column of weights. Missing, negative or all-zero weights are refused."""
    for bad, fault in ((column.missing, "has none"), (column.values < 0, "is negative")):
        if bad.any():
            where = cells.table.place(int(bad.argmax()))
            raise Refused(f'column "{name}" needs a weight of 0 or more, but {where} {fault}.')
    if not column.values.any():
        first, last = cells.table.place(0), cells.table.place(len(column.values) - 1)
        raise Refused(f'column "{name}" is 0 in every row, from {first} to {last}.')
    return column


def read_groups(builder: SchemaBuilder, name: str, pattern: str | None) -> Column:
    """Each row's group: its cell, or the part of it that `pattern` captures."""
    text, table = builder.cells.require(name), builder.cells.table
    if pattern is None:
        return _as_subjects(builder, name, builder.names(name))
    groups, search = {}, re.compile(pattern).search
    for cell in text.unique():
        match = search(cell)
        groups[cell] = match and match[min(1, match.re.groups)]
        if not groups[cell]:
            where = table.place(int((text == cell).to_numpy().argmax()))
            raise Refused(f'finds no group in "{cell}", in {where}.', "pattern")
    return _as_subjects(builder, name, text.map(groups))


def _as_subjects(builder: SchemaBuilder, name: str, text: pd.Series) -> Column:
    """Group names as categories. Even p7 and P7 are merged, as splitting a subject leaks."""
    return builder.unified(name, as_categories(text), join_ambiguous=True)
