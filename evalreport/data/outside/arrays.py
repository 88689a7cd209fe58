"""Turns NumPy arrays of predictions into the table that a file of them would hold."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalreport.core.errors import Answer, Refused, question, unknown
from evalreport.data.dataset import Dataset
from evalreport.data.io.arrays import Arrays
from evalreport.data.io.sources import naming
from evalreport.data.io.table import RawTable
from evalreport.data.outside.array_axes import arranged
from evalreport.data.outside.array_rows import ids_at, ids_in_order, rows_with
from evalreport.data.outside.array_values import READERS, are_probabilities
from evalreport.data.outside.runs import AXIS, FILE
from evalreport.data.parsing.cells import Cells
from evalreport.metrics.prediction import Array
from evalreport.results.wording import joined, quoted
from evalreport.study.schema.outside import PredictionsSpec
from evalreport.tasks.labels import UNMATCHED, fold

_IDS = ("id", "ids")
_CLASSES = ("classes", "classes_", "class_names")
_TARGETS = ("y_true", "y_test", "y", "target", "targets", "label", "labels", "label_ids", "actual")
_SPLIT, _RUN = "split", "run"


class ArrayTable(NamedTuple):
    """Predictions as a table, the value of `run` that divides it, and how they were read."""

    cells: Cells
    run: str | None
    reading: str


def listed_classes(files: Mapping[str, Arrays], spec: PredictionsSpec) -> list[str]:
    """The classes that the study or the first file lists for the columns, if either does."""
    arrays = next(iter(files.values()))
    held = (array for name, array in arrays.items() if fold(name) in _CLASSES)
    listed = spec.classes or next((a.ravel().tolist() for a in held if a is not None), [])
    return [*map(str, listed)]


def array_table(files: Mapping[str, Arrays], spec: PredictionsSpec, dataset: Dataset) -> ArrayTable:
    """The predictions in these files, which are all read in one way."""
    parts = []
    for name, arrays in files.items():
        with naming(name):
            keys = _keys(arrays, spec, dataset)
        parts += [_ArrayPart(name, arrays, key, keys, spec, dataset) for key in keys]
    frames, blocks, y, first = [], [], [], parts[0]
    for part in parts:
        with naming(part.name):
            runs = part.values
            part.check_like(first)
            part.check_targets()
        for number, values in enumerate(runs, 1):
            file = [part.name] * (len(files) > 1 and spec.run == FILE)
            key, axis = [part.key] * (len(part.siblings) > 1), [str(number)] * (len(runs) > 1)
            stated_run = part.keys.get(_RUN)
            label = " ".join([*file, *key, *axis])
            run = label if stated_run is None else f"{label} " + stated_run.astype(str)
            frames.append(part.keys.assign(run=run) if label else part.keys)
            blocks.append(values)
            y.append(part.y)
    frame = pd.concat(frames)
    stated = spec.model_copy(update={"classes": first.classes}) if first.classes else spec
    read = READERS[dataset.task.cells]
    columns, kind = read(np.concatenate(blocks), np.concatenate(y), stated, dataset.task)
    frame = pd.concat([frame, pd.DataFrame(columns, frame.index)], axis=1)
    sizes = [len(part.values) * len(part.keys) for part in parts]
    names = np.repeat(np.array([part.name for part in parts], object), sizes)
    table = RawTable(frame, files=names if len(files) > 1 else None)
    array = f"The array {quoted(first.key)} is" if len(first.arrays) > 1 else "The array is"
    if len(first.siblings) > 1:
        array = f"Each of {joined([*map(quoted, first.siblings)], 'arrays')} is a run,"
    order = "by their ids" if first.id_array else "in the dataset's order"
    if spec.positions:
        order = f"by their positions in {quoted(spec.positions)}"
    axis_of_runs = f" Its other axis has {len(first.values)} runs." * (len(first.values) > 1)
    reading = f"{array} read as {kind}. Its rows go {order}.{axis_of_runs}"
    return ArrayTable(Cells(table, spec.read), _RUN if _RUN in frame else None, reading)


def _id_names(dataset: Dataset) -> tuple[str, ...]:
    return (fold(dataset.metadata.id_name or "id"), *_IDS)


def _target_names(dataset: Dataset) -> tuple[str, ...]:
    return (fold(dataset.target_name), *_TARGETS)


def _unclaimed(arrays: Arrays, spec: PredictionsSpec, dataset: Dataset) -> list[str]:
    """The arrays that neither their names nor the study give another role than predictions."""
    stated = (fold(name) for name in (spec.run, spec.ids, spec.positions) if name)
    others = {*_id_names(dataset), *_target_names(dataset), *_CLASSES, _SPLIT, *stated}
    # A single value, such as a seed, is no prediction.
    sized = [name for name, array in arrays.items() if array is None or array.size > 1]
    return [name for name in sized if fold(name) not in others]


def _keys(arrays: Arrays, spec: PredictionsSpec, dataset: Dataset) -> list[str]:
    """The name of a file's array of predictions, or of each run's."""
    likely = _unclaimed(arrays, spec, dataset)
    if (key := spec.key) is not None:
        if "" in arrays:
            raise Refused("is for a .npz file, and this file has one array.", "key")
        keys = [key] if key in arrays else [name for name in likely if fnmatchcase(name, key)]
        if not keys:
            raise unknown(f'there is no array "{key}".', key, arrays, "key")
        return keys
    if len(likely or arrays) == 1:
        return likely or [*arrays]
    answers = [Answer(f"it is {quoted(n)}", "predictions.key", n) for n in likely or arrays]
    raise question(
        "it is not plain which array has the predictions.", *_as_runs(arrays, likely), *answers
    )


def _as_runs(arrays: Arrays, names: Sequence[str]) -> Iterator[Answer]:
    """An answer for each family of arrays of one shape, whose names differ only in numbers."""
    for pattern in dict.fromkeys(re.sub(r"\d+", "*", name) for name in names):
        family = [name for name in names if fnmatchcase(name, pattern)]
        shapes = {getattr(arrays[name], "shape", None) for name in family}
        if len(family) > 1 and len(shapes) == 1:
            members = joined([*map(quoted, family)], "arrays")
            yield Answer(f"each of {members} is a run of training", "predictions.key", pattern)


@dataclass(frozen=True, eq=False)
class _ArrayPart:
    """A file's array of predictions, `key`. Its `siblings` are all such arrays of the file."""

    name: str
    arrays: Arrays
    key: str
    siblings: Sequence[str]
    spec: PredictionsSpec
    dataset: Dataset

    def named(self, names: tuple[str, ...]) -> str | None:
        """The first array that has one of these names, in any letter case."""
        others = [name for name in self.arrays if name not in self.siblings]
        return next((name for wanted in names for name in others if fold(name) == wanted), None)

    def _stated(self, name: str, key: str) -> Array:
        if name not in self.arrays:
            raise unknown(f'there is no array "{name}".', name, self.arrays, key)
        return self.array(name).ravel()

    def array(self, name: str) -> Array:
        """An array of numbers or text."""
        array, title = self.arrays[name], f"the array {quoted(name)}" if name else "the array"
        if array is None or array.dtype.kind not in "biufUS":
            raise Refused(
                f"{title} holds {'Python objects' if array is None else array.dtype}, and only "
                "numbers and text are read. Save it again as numpy.array(list(values)), in which "
                "rows have one length. Save a dict with numpy.savez(file, **values).",
                code="unreadable",
            )
        return np.char.decode(array, errors="replace") if array.dtype.kind == "S" else array

    @cached_property
    def classes(self) -> list[object] | None:
        name = None if self.spec.classes else self.named(_CLASSES)
        return None if name is None else [*self.array(name).ravel().tolist()]

    @property
    def id_array(self) -> str | None:
        if self.spec.given("ids", "positions"):
            return self.spec.ids or None
        return self.named(_id_names(self.dataset))

    @cached_property
    def ids(self) -> Array:
        """Each row's id: the file's own, or else those of the rows that the array is as long as."""
        if self.id_array:
            return self._stated(self.id_array, "ids")
        if name := self.spec.positions:
            ids = ids_at(self._stated(name, "positions"), self.dataset)
            if ids is None:
                cause = f"the array {quoted(name)} holds no positions of the dataset's rows"
                raise Refused(f"{cause}, from 0. Save the rows' ids, and set ids.", "positions")
            return ids
        others = {
            name: self.array(name)
            for name in _unclaimed(self.arrays, self.spec, self.dataset)
            if name not in self.siblings and self.spec.ids is None
            if (array := self.arrays[name]) is not None and array.dtype.kind in "iufUS"
        }
        return ids_in_order(self.array(self.key).shape, others, self.dataset)

    @cached_property
    def keys(self) -> pd.DataFrame:
        """The columns that say what each row is for: its id, and any split and run."""
        columns, run = {"id": self.ids}, self.spec.run
        if name := self.named((_SPLIT,)):
            columns[_SPLIT] = self._by_row(name)
        if run not in (None, FILE, AXIS):
            if run not in self.arrays:
                raise unknown(f'there is no array "{run}".', run, [FILE, AXIS, *self.arrays], "run")
            columns[_RUN] = self._by_row(run)
        return pd.DataFrame(columns, pd.RangeIndex(len(self.ids)))

    def _by_row(self, name: str) -> Array:
        """An array with a value for each row. A single value stands for all."""
        values = self.array(name).ravel()
        if len(values) not in (1, len(self.ids)):
            raise Refused(
                f"the array {quoted(name)} has {len(values):,} values, for {len(self.ids):,} rows."
            )
        return np.broadcast_to(values, len(self.ids))

    @cached_property
    def values(self) -> Array:
        """The predictions by run, row and column."""
        values = self.array(self.key)
        if values.dtype == np.float16:
            values = values.astype(np.float32)
        return arranged(values, self.y, len(self.dataset.task.classes), self.spec)

    @cached_property
    def _rows(self) -> Array:
        return rows_with(self.ids, self.dataset)

    @property
    def y(self) -> Array:
        """Each row's target, or `UNMATCHED` for a row that the dataset lacks."""
        return np.where(self._rows == UNMATCHED, UNMATCHED, self.dataset.y[self._rows])

    def check_like(self, first: "_ArrayPart") -> None:
        """Refuses an array that cannot be read in the same way as the `first`."""
        title = " ".join(filter(None, [first.name, first.key and quoted(first.key)]))
        if self.values.shape[2] != first.values.shape[2] or self.classes != first.classes:
            raise Refused(f"the columns or their classes differ from those of {title}.")
        if self is not first and (self.values.shape[2] > 1 or self.dataset.task.is_binary):
            kinds = {are_probabilities(part.values[0]) for part in (self, first)}
            if len(kinds) > 1 and not self.spec.holds:
                own = f"the array {quoted(self.key)}" if self.key else "this array"
                raise Refused(
                    f"only one of {own} and {title} holds probabilities. Save every run in the "
                    "same way."
                )

    def check_targets(self) -> None:
        """Refuses a file whose own targets show that its rows are in another order."""
        name = self.named(_target_names(self.dataset))
        if name is None or self.id_array:
            return
        saved, known = self.arrays[name or ""], self._rows != UNMATCHED
        if saved is None or saved.shape != known.shape or saved.dtype.kind not in "biufUS":
            return
        # They may be codes, or on another scale, so only their relation to ours can be checked.
        pairs = pd.DataFrame({"ours": self.y[known], "theirs": saved[known]}).drop_duplicates()
        if self.dataset.task.classes:
            agree = pairs["ours"].is_unique
        else:
            agree = pairs.sort_values(["ours", "theirs"])["theirs"].is_monotonic_increasing
        if not agree:
            raise Refused(
                f"the array {quoted(name or '')} differs from the dataset's targets, so the rows "
                "seem to be in another order. Save their ids too: numpy.savez(file, id=ids, ...). "
                "If it holds no targets, leave it out."
            )
