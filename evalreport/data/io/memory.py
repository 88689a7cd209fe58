"""Gets a table from a frame in the caller's memory."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evalreport.core.errors import Answer, Refused, question
from evalreport.data.io.table import RawTable, tidy
from evalreport.data.own_cells import OwnCells, own_cells, own_frame
from evalreport.study.schema.datasets import DatasetSpec
from evalreport.study.schema.evaluation import SplitSpec
from evalreport.tasks.labels import fold
from evalreport.usercode.code import Code
from evalreport.usercode.objects import holds_times, level_names


def read_memory(name: str, code: Code, spec: DatasetSpec) -> RawTable:
    """The table that a name stands for. A named index gives columns too, and no row is left out."""
    if name not in code.objects or code.objects[name].kind != "table":
        raise Refused(
            "takes a pandas or Polars frame, in a study that Python makes. For a file, write "
            'path = "FILE".'
        )
    columns = own_cells(code.objects[name].value)
    if not columns:
        raise Refused("has no columns.")
    index, labels = columns[0].whole.index, {column.whole.name for column in columns}
    if any(isinstance(label, tuple) for label in labels):
        raise Refused('has several levels of columns. Join them: columns.map("_".join).')
    for place, level in enumerate(level_names(index)):
        if level is not None and level not in labels:
            columns.append(OwnCells(pd.Series(index.get_level_values(place), index, name=level)))
    frame = own_frame(columns, as_polars=False)
    table = tidy(frame.set_axis(pd.RangeIndex(len(frame))), "row")
    by_name = {f"column {place}": column for place, column in enumerate(columns, 1)}
    by_name |= {str(column.whole.name).strip(): column for column in columns}
    own = {name: by_name[name] for name in table.names}
    readable = {
        name: cells
        for name in table.names
        if (cells := _readable(name, table.frame[name], spec)) is not None
    }
    return replace(table, frame=table.frame.assign(**readable), own=own)


def _readable(name: str, cells: pd.Series, spec: DatasetSpec) -> pd.Series | None:
    """Cells that no file has, as one could hold them, or None. Pipelines still get the frame's."""
    is_duration = cells.dtype.kind == "m"
    if fold(name) == fold(spec.target or ""):
        if is_duration:
            raise Refused(
                f'"{name}" holds durations. Give numbers, as .dt.total_seconds() does.', "target"
            )
        return None
    times: Sequence[str] = spec.time.column if spec.time else ()
    if fold(name) in map(fold, times) and isinstance(cells.dtype, pd.PeriodDtype):
        return cells.dt.start_time
    if fold(name) in map(fold, times) and is_duration:
        return cells.dt.total_seconds()
    if cells.dtype.kind == "f" and (infinite := np.isinf(cells.to_numpy(float, na_value=0))).any():
        return cells.mask(infinite)
    return None


def ask_about_order(table: RawTable, spec: DatasetSpec, split: SplitSpec) -> None:
    """Asks if a frame's index holds times, and the study would shuffle its rows unasked."""
    index = next((column.whole.index for column in table.own.values()), None)
    if index is None or spec.time or spec.group or split.given("method", "column", "shuffle"):
        return
    for place, name in enumerate(level_names(index)):
        if name is not None and holds_times(index.get_level_values(place)):
            raise question(
                "the frame's index holds times, and shuffled folds would train on the future.",
                Answer("the model is to predict later rows", "time", str(name)),
                Answer("their order does not matter", "split.method", "kfold", "evaluation"),
            )
