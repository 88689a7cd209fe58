"""A dataset: typed columns, a coded target, and the role of each column."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalreport.data.cells import Cells
from evalreport.data.columns import Column, Columns
from evalreport.data.raw import RawTable
from evalreport.data.targets import code_target, read_target
from evalreport.metrics.predicted import Array, Target
from evalreport.results.base import Task
from evalreport.study.hashing import digest
from evalreport.study.problems import Problems, Refused
from evalreport.study.schema.datasets import DatasetSpec


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows that have a target. `y` holds class codes or numbers."""

    columns: Columns
    features: tuple[str, ...]
    target_name: str
    target: Target
    y: Array
    ids: Array
    rows_without_target: int = 0

    @cached_property
    def target_hash(self) -> str:
        return digest(self.y, self.target.classes, self.target.positive)

    @cached_property
    def hash(self) -> str:
        return digest(self.target_hash, [(name, self.columns[name].hash) for name in self.features])


@dataclass(frozen=True)
class Roles:
    """The columns that a study names, spelt as the table spells them."""

    target: str
    features: tuple[str, ...]
    categorical: frozenset[str]
    id: str | None


def find_roles(table: RawTable, spec: DatasetSpec, problems: Problems) -> Roles:
    """Columns that are not there are reported and left out; the target is then empty."""

    def find(key: str, *names: str | None) -> list[str]:
        found = []
        for name in names:
            if name is not None:
                with problems.at(key).catching():
                    found.append(table.find(name))
        return found

    if spec.target is None and table.target is None:
        problems.at("target").add("is required, since the loader returns one table.")
    target = find("target", table.target if spec.target is None else spec.target)
    ids = find("id", spec.id)
    if spec.features is None:
        others = {*target, *ids, *find("drop", *spec.drop), table.target}
        features = [name for name in table.names if name not in others]
    else:
        features = list(dict.fromkeys(find("features", *spec.features)))
        if target and target[0] in features:
            problems.at("features").add(f'"{target[0]}" is the target, so it cannot be a feature.')
    categorical = frozenset(find("categorical", *spec.categorical))
    return Roles("".join(target), tuple(features), categorical, next(iter(ids), None))


def make_dataset(
    table: RawTable, roles: Roles, spec: DatasetSpec, task: Task, problems: Problems
) -> Dataset | None:
    """None where a problem was reported."""
    before = len(problems)
    with problems.at("target").catching():
        whole = read_target(Cells(table, spec.read), roles.target, task)
        kept = np.flatnonzero(~whole.missing)
        if not len(kept):
            raise Refused(f'column "{roles.target}" is empty.')
    if len(problems) > before:
        return None
    cells = Cells(table if len(kept) == len(table.frame) else table.take(kept), spec.read)
    columns: dict[str, Column] = {}
    for name in roles.features:
        with problems.catching():
            columns[name] = (cells.categories if name in roles.categorical else cells.column)(name)
    with problems.at("id").catching():
        ids = kept if roles.id is None else _ids(cells, roles.id)
    with problems.catching():
        truth_values = table.frame[roles.target].dtype.kind == "b"
        target, y = code_target(whole.take(kept), task, spec.positive, truth_values=truth_values)
    if len(problems) > before:
        return None
    y.flags.writeable = False
    dropped = len(table.frame) - len(kept)
    return Dataset(columns, roles.features, roles.target, target, y, ids, dropped)


def _ids(cells: Cells, name: str) -> Array:
    text = cells.text(name)
    for wrong, fault in ((text == "", "is empty"), (text.duplicated(), "repeats an earlier row")):
        if wrong.any():
            where = cells.table.place(int(wrong.to_numpy().argmax()))
            raise Refused(f'column "{name}" must name each row once, but {where} {fault}.')
    return np.asarray(text, dtype=object)
