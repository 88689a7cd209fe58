"""Gets a table from a frame in the caller's memory."""

from dataclasses import replace

import pandas as pd

from evalreport.core.errors import Refused
from evalreport.data.io.table import RawTable, tidy
from evalreport.data.own_cells import OwnCells, own_cells, own_frame
from evalreport.usercode.code import Code


def read_memory(name: str, code: Code) -> RawTable:
    """The table that a name stands for. A named index gives columns too, and no row is left out."""
    if name not in code.objects or code.objects[name].kind != "table":
        raise Refused(
            "takes a pandas or Polars frame, in a study that Python makes. For a file, write "
            'path = "FILE".'
        )
    given = code.objects[name].value
    columns = own_cells(given)
    if not columns:
        raise Refused("has no columns.")
    index, labels = columns[0].whole.index, {column.whole.name for column in columns}
    for level in (level for level in index.names if level is not None and level not in labels):
        columns.append(OwnCells(pd.Series(index.get_level_values(level), index, name=level)))
    frame = own_frame(columns, as_polars=False)
    table = tidy(frame.set_axis(pd.RangeIndex(len(frame))), "row")
    by_name = {str(column.whole.name).strip(): column for column in columns}
    unnamed = {f"column {place}": column for place, column in enumerate(columns, 1)}
    return replace(table, own={name: (unnamed | by_name)[name] for name in table.names})
