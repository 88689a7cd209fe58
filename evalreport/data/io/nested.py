"""Gives each field of nested objects a column, named by its dotted path."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.metrics.prediction import Array

# Past this many cells for each value that it has, an object's keys are data and not fields.
_SPARSEST = 100


def flattened(frame: pd.DataFrame) -> pd.DataFrame:
    """Lists are never looked into, so that long ones cost nothing."""
    columns: dict[str, object] = {}
    nested = {name for name, kind in frame.dtypes.items() if kind == np.dtype(object)}
    if not (nested := {name for name in nested if dict in map(type, frame[name].to_numpy())}):
        return frame
    for name, cells in frame.items():
        fields = _fields(str(name), cells.to_numpy()) if name in nested else [(name, cells.array)]
        for path, values in fields:
            if path in columns:
                raise Refused(f'"{path}" is both a key and the path of a nested one. Rename one.')
            columns[path] = pd.Series(values, dtype=values.dtype, copy=False)
    return pd.DataFrame(columns).set_axis(frame.index)


def _fields(path: str, cells: Array) -> Iterator[tuple[str, Array]]:
    objects = {row: cell for row, cell in enumerate(cells.tolist()) if type(cell) is dict}
    keys = dict.fromkeys(key for cell in objects.values() for key in cell)
    values = sum(map(len, objects.values()))
    if not keys or (len(keys) > _SPARSEST and len(keys) * len(cells) > _SPARSEST * values):
        yield path, cells
        return
    rest = cells.copy()
    rest[list(objects)] = None
    if not pd.isna(rest).all():
        yield path, rest
    for key in keys:
        field = np.full(len(cells), None, object)
        for row, cell in objects.items():
            field[row] = cell.get(key)
        yield from _fields(f"{path}.{key}", field)
