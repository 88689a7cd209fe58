"""Turns NumPy arrays of predictions into the table that a file of them would hold."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalreport.core.errors import Answer, Refused, question, unknown
from evalreport.data.dataset import Dataset
from evalreport.data.io.arrays import Arrays
from evalreport.data.io.sources import naming
from evalreport.data.io.table import RawTable
from evalreport.data.outside.array_values import READERS
from evalreport.data.outside.runs import AXIS, FILE
from evalreport.data.parsing.cells import Cells
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count, quoted
from evalreport.study.schema.outside import PredictionsSpec
from evalreport.tasks.labels import UNMATCHED, fold, match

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
    parts = [_File(name, arrays, spec, dataset) for name, arrays in files.items()]
    frames, blocks, y, first = [], [], [], parts[0]
    for part in parts:
        with naming(part.name):
            runs, keys = part.values, part.keys
            if runs.shape[2] != first.values.shape[2] or part.classes != first.classes:
                raise Refused(f"the columns or their classes differ from those of {first.name}.")
            part.check_targets()
        for number, values in enumerate(runs, 1):
            axis = [str(number)] * (len(runs) > 1)
            file = [part.name] * (len(parts) > 1 and spec.run == FILE)
            run = {_RUN: " ".join([*file, *axis])} if file or axis else {}
            frames.append(keys.assign(**run))
            blocks.append(values)
            y.append(part.y)
    frame = pd.concat(frames)
    stated = spec.model_copy(update={"classes": first.classes}) if first.classes else spec
    read = READERS[dataset.task.cells]
    columns, kind = read(np.concatenate(blocks), np.concatenate(y), stated, dataset.task)
    frame = pd.concat([frame, pd.DataFrame(columns, frame.index)], axis=1)
    names = np.repeat(np.array([*files], object), [len(p.values) * len(p.keys) for p in parts])
    table = RawTable(frame, files=names if len(parts) > 1 else None)
    array = f"The array {quoted(first.key)}" if len(first.arrays) > 1 else "The array"
    order = "by their ids" if first.named(first.id_names) else "in the dataset's order"
    axis_of_runs = f" Its other axis has {len(first.values)} runs." * (len(first.values) > 1)
    reading = f"{array} is read as {kind}. Its rows go {order}.{axis_of_runs}"
    return ArrayTable(Cells(table, spec.read), _RUN if _RUN in frame else None, reading)


@dataclass(frozen=True, eq=False)
class _File:
    """One file's arrays, as predictions for a dataset."""

    name: str
    arrays: Arrays
    spec: PredictionsSpec
    dataset: Dataset

    @property
    def id_names(self) -> tuple[str, ...]:
        return (fold(self.dataset.metadata.id_name or "id"), *_IDS)

    def named(self, names: tuple[str, ...]) -> str | None:
        """The first array that has one of these names, in any letter case."""
        others = [name for name in self.arrays if name != self.spec.key]
        return next((name for wanted in names for name in others if fold(name) == wanted), None)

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
    def key(self) -> str:
        """The name of the array of predictions."""
        if (key := self.spec.key) is not None:
            if "" in self.arrays:
                raise Refused("is for a .npz file, and this file has one array.", "key")
            if key not in self.arrays:
                raise unknown(f'there is no array "{key}".', key, self.arrays, "key")
            return key
        others = {*self.id_names, *_CLASSES, _SPLIT, fold(self.spec.run or _SPLIT)}
        # A single value, such as a seed, is no prediction.
        sized = [name for name, array in self.arrays.items() if array is None or array.size > 1]
        names = [name for name in sized if fold(name) not in others] or [*self.arrays]
        likely = [name for name in names if fold(name) not in self._target_names]
        if len(likely) == 1:
            return likely[0]
        answers = (Answer(f"it is {quoted(n)}", "predictions.key", n) for n in likely or names)
        raise question("it is not plain which array has the predictions.", *answers)

    @property
    def _target_names(self) -> tuple[str, ...]:
        return (fold(self.dataset.target_name), *_TARGETS)

    @cached_property
    def classes(self) -> list[object] | None:
        name = None if self.spec.classes else self.named(_CLASSES)
        return None if name is None else [*self.array(name).ravel().tolist()]

    @cached_property
    def ids(self) -> Array:
        """Each row's id: the file's own, or else those of the rows that the array is as long as."""
        if name := self.named(self.id_names):
            return self.array(name).ravel()
        dataset, shape = self.dataset, self.array(self.key).shape
        options = [dataset.ids]
        if dataset.metadata.id_name is None and dataset.metadata.rows_without_target:
            options.append(np.arange(len(dataset.y) + dataset.metadata.rows_without_target))
        if dataset.held_out is not None:
            options.append(dataset.ids[dataset.held_out])
        for ids in options:
            if len(ids) in shape[:2]:
                return ids
        rows = count(len(dataset.y), "row")
        if dataset.metadata.rows_without_target:
            rows += " with a target"
        if dataset.held_out is not None:
            rows += f", {dataset.held_out.sum():,} of them in its test file"
        raise Refused(
            f"the array has the shape {shape}, and the dataset has {rows}. Save one row for each, "
            "in that order, or name the rows: numpy.savez(file, id=ids, predictions=values). "
            "`evalreport export --splits` lists the ids."
        )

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
        values, rows, classes = self.array(self.key), len(self.ids), len(self.dataset.task.classes)
        shape, widths = values.shape, (1, classes)
        if values.dtype == np.float16:
            values = values.astype(np.float32)
        has_axis = len(shape) == 3 or (len(shape) == 2 and self.spec.run == AXIS)
        if len(shape) == 1 + has_axis:
            values = values[..., None]
        if not has_axis:
            values = values[None]
        elif shape[0] == rows != shape[1]:
            values = values.swapaxes(0, 1)
        if values.ndim == 3 and values.shape[1] == rows and values.shape[2] in widths:
            return values
        wanted = f"({rows},) or ({rows}, {classes})" if classes else f"({rows},)"
        cause = f"the array has the shape {shape}, where one run needs {wanted}."
        if shape == (classes, rows):
            cause += " If each of its rows is a class, save its transpose."
        elif classes and len(shape) > 1 and shape[-1] > classes and rows in shape[:-1]:
            cause += " If the model has classes that no row has, list all in predictions.classes."
        if len(shape) == 2 and rows in shape and not has_axis:
            raise question(cause, Answer("its other axis has runs", "predictions.run", AXIS))
        raise Refused(f"{cause} Runs may have a third axis, before the rows.")

    @cached_property
    def _rows(self) -> Array:
        return match(self.ids.tolist(), [str(row_id) for row_id in self.dataset.ids])

    @property
    def y(self) -> Array:
        """Each row's target, or `UNMATCHED` for a row that the dataset lacks."""
        return np.where(self._rows == UNMATCHED, UNMATCHED, self.dataset.y[self._rows])

    def check_targets(self) -> None:
        """Refuses a file whose own targets show that its rows are in another order."""
        name = self.named(self._target_names)
        if name in (None, self.key) or self.named(self.id_names):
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
