"""An external set: another file, read as the dataset's own columns are."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from evalreport.data.columns import Column
from evalreport.data.dataset import Dataset, read_groups, read_ids, read_weights, target_column
from evalreport.data.io.sources import read_file
from evalreport.data.io.table import RawTable, find_column
from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.missing import MISSING_NUMBERS
from evalreport.data.parsing.times import read_times
from evalreport.data.roles import Roles
from evalreport.errors import Refused
from evalreport.metrics.prediction import Array
from evalreport.study.schema.datasets import DatasetSpec
from evalreport.tasks.labels import PLAIN, UNMATCHED, respelt


def read_external(
    name: str, spec: DatasetSpec, folder: Path, roles: Roles, like: Dataset
) -> Dataset:
    """It needs the target and the features. Any other role that it lacks, it does without."""
    own = spec.external[name]
    read = spec.read.model_copy(update=own.read.model_dump(exclude_unset=True))
    table = _under_names(read_file(folder / own.path, roles.target, read), roles)
    target = target_column(Cells(table, read), roles.target, type(like.task), spec.classes)
    if not len(kept := np.flatnonzero(~target.missing)):
        raise Refused(f'column "{roles.target}" is empty.')
    cells, has = Cells(table.take(kept), read), set(table.names).issuperset
    group, weight, key = (
        role if role and has([role]) else None for role in (roles.group, roles.weight, roles.id)
    )
    metric_columns = {
        n: _like(cells, found, like.metric_columns[n]) for n, found in roles.metric_columns.items()
    }
    return Dataset(
        columns={n: _like(cells, n, column) for n, column in like.columns.items()},
        features=like.features,
        target_name=like.target_name,
        task=like.task,
        y=like.task.coded(target.spelt[kept]),
        ids=read_ids(cells, key) if key else kept,
        rows_without_target=len(table.frame) - len(kept),
        groups=read_groups(cells, group, spec.group.pattern) if group and spec.group else None,
        timeline=read_times(cells, roles.time, spec.time)
        if spec.time and has(roles.time)
        else None,
        slices={n: _like(cells, n, column) for n, column in like.slices.items() if has([n])},
        slicings=tuple(slicing for slicing in like.slicings if has(slicing.columns)),
        title=own.title or name,
        id_name=key,
        weights=read_weights(cells, weight) if weight else None,
        weight_name=weight,
        metric_columns=metric_columns,
        predictions=cells if roles.predictions else None,
    )


def _under_names(table: RawTable, roles: Roles) -> RawTable:
    """With its columns spelt as the dataset spells them."""
    needed = [roles.target, *roles.features, *roles.metric_columns.values()]
    names = {find_column(name, table.names, "it has no column"): name for name in needed}
    for name in filter(None, (roles.id, roles.group, roles.weight, *roles.time, *roles.slices)):
        with suppress(Refused):
            names[table.find(name)] = name
    return replace(table, frame=table.frame.rename(columns=names))


def _like(cells: Cells, name: str, known: Column) -> Column:
    if known.categories is None:
        return cells.numbers(name)
    own = cells.categories(name)
    spelling = respelt(own.categories or (), known.categories)
    unseen = [label for label in own.categories or () if label not in spelling]
    if all(re.fullmatch(PLAIN, label) for label in known.categories):
        # Among codes that are numbers, "?" is no new one.
        unseen = [label for label in unseen if label.lower() not in MISSING_NUMBERS]
    codes = {label: code for code, label in enumerate((*known.categories, *unseen))}
    moved = [codes.get(spelling.get(label, label), UNMATCHED) for label in own.categories or ()]
    values: Array = np.array([*moved, UNMATCHED], np.int32)[own.values]
    return Column(values, tuple(codes), len(unseen))
