"""Reads an external test set: another file, through the schema of the dataset's own table."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from evalreport.core.errors import Refused
from evalreport.data.columns import Column
from evalreport.data.dataset import Dataset, Metadata
from evalreport.data.fields import DateField, Field
from evalreport.data.io.memory import read_memory
from evalreport.data.io.sources import Unlabelled, all_missing, labelled, read_labelled
from evalreport.data.io.table import RawTable, find_column
from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.dates import DateFormat
from evalreport.data.parsing.times import is_against, times_like
from evalreport.data.reading import checked_weights, read_groups, read_ids, with_own
from evalreport.data.roles import Roles
from evalreport.data.schema import SchemaBuilder, check_read
from evalreport.data.target import ask_about_punctuation, titled
from evalreport.study.schema.datasets import DatasetSpec
from evalreport.usercode.code import Code


def read_external(
    name: str, spec: DatasetSpec, code: Code, roles: Roles, dataset: Dataset
) -> Dataset:
    """An external set of `dataset`. It needs the target and features; other roles are optional."""
    external = spec.external[name]
    read = spec.read.model_copy(update=external.read.model_dump(exclude_unset=True))
    if isinstance(external.read.missing, dict):
        # Missing-value markers for one column come on top of those for all.
        read = read.model_copy(
            update={"missing": spec.read.missing_by_column | external.read.missing}
        )
    path, header = code.folder / (external.path or name), dataset.metadata.schema.header
    if external.table is None:
        table = read_labelled(path, roles.target, read, header)
    else:
        table = labelled(read_memory(external.table, code, spec), name, roles.target, header)
    table = _under_names(table, roles, dataset.features)
    check_read(table, external.read)
    day_first = external.read.day_first
    fields = {n: _in_order(field, day_first) for n, field in dataset.metadata.schema.fields.items()}
    target = fields[roles.target].read(Cells(table, read), roles.target)
    if target.unseen and not spec.classes and not read.is_exact(roles.target):
        # An external set adds no classes, so an unseen label may be a variant spelling.
        ask_about_punctuation(roles.target, target.categories or ())
    target = titled(target, spec.classes)
    kept = np.flatnonzero(~target.missing)
    if not len(kept):
        raise Unlabelled(all_missing(path, roles.target))
    cells, has = Cells(table.take(kept), read), set(table.names).issuperset
    group, weight, key = (
        role if role and has([role]) else None for role in (roles.group, roles.weight, roles.id)
    )
    metric_columns = {
        n: fields[column].read(cells, column) for n, column in roles.metric_columns.items()
    }
    groups = None
    if group and spec.group:
        groups = read_groups(SchemaBuilder(cells), group, spec.group.pattern)
    return Dataset(
        columns={
            n: _like(column, fields[n].read(cells, n), n, cells, roles)
            for n, column in dataset.columns.items()
        },
        features=dataset.features,
        target_name=dataset.target_name,
        task=dataset.task,
        y=dataset.task.coded(target.spelt[kept]),
        ids=read_ids(cells, key) if key else kept,
        groups=groups,
        group_names=groups,
        timeline=times_like(cells, roles.time, dataset.timeline, day_first)
        if dataset.timeline and has(roles.time)
        else None,
        title=external.title or name,
        weights=checked_weights(cells, weight, fields[weight].read(cells, weight))
        if weight
        else None,
        metric_columns=metric_columns,
        metadata=Metadata(
            rows_without_target=len(table.frame) - len(kept),
            slices={n: fields[n].read(cells, n) for n in dataset.metadata.slices if has([n])},
            slicings=tuple(
                slicing for slicing in dataset.metadata.slicings if has(slicing.columns)
            ),
            id_name=key,
            weight_name=weight,
            predictions=cells if roles.predictions else None,
        ),
    )


def _like(original: Column, column: Column, name: str, cells: Cells, roles: Roles) -> Column:
    """A feature under the `original`'s own label: a frame's as it is, and a file's in its dtype."""
    if original.own is None:
        return column
    own = with_own(column, name, cells, roles).own
    if own:
        return replace(column, own=original.own.holding(own.series))
    made = original.own.like(column.spelt, original.own_labels, cells.written(name))
    return replace(column, own=made)


def _under_names(table: RawTable, roles: Roles, features: Sequence[str]) -> RawTable:
    """The table with its column names spelt as the dataset spells them."""
    needed = [roles.target, *features, *roles.metric_columns.values()]
    names = {find_column(name, table.names, "it has no column"): name for name in needed}
    for name in filter(None, (roles.id, roles.group, roles.weight, *roles.time, *roles.slices)):
        with suppress(Refused):
            names[table.find(name)] = name
    own = {names.get(name, name): cells for name, cells in table.own.items()}
    return replace(table, frame=table.frame.rename(columns=names), own=own)


def _in_order(field: Field, day_first: bool | None) -> Field:
    """The field for a set that states its own `day_first`, which sets aside a format against it."""
    if isinstance(field, DateField) and is_against(field.format, day_first):
        return replace(field, format=DateFormat())
    return field
