"""Divides a file of predictions among the training runs that made them."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from evalreport.core.errors import Answer
from evalreport.data.parsing.cells import Cells
from evalreport.tasks.labels import fold

# The values of `run` that name no column: each file of a glob, and an axis of an array.
FILE, AXIS = "file", "axis"
_NO_RUN = re.compile(r"dataset|model|split|actual|prediction|answer|(probability|score)[-_.\s].+")


def by_run(cells: Cells, run: str | None) -> dict[str, Cells]:
    """Each run's rows, by its name. A file of one run has the name ""."""
    files = cells.table.files
    if run is None or (run == FILE and files is None and not cells.table.has(FILE)):
        return {"": cells}
    if run == FILE and files is not None:
        names = pd.Series(files)
    else:
        column = cells.table.find(run)
        # An export leaves the column empty for a model that has one run.
        names = cells.require(column) if cells.text(column).ne("").any() else cells.text(column)
    codes, distinct = names.factorize()
    rows = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    runs = dict(zip(distinct, rows, strict=True))
    return {name: cells.take(runs[name]) for name in _in_order(runs)}


def _in_order(names: Iterable[str]) -> list[str]:
    """Names sorted with seed2 before seed10."""
    return sorted(names, key=lambda name: (re.sub(r"\d+", lambda n: n[0].zfill(20), name), name))


def run_answers(cells: Cells, keys: pd.DataFrame) -> list[Answer]:
    """The settings of `run` under which no two rows of one run would have the same `keys`."""
    table, copies = cells.table, keys.value_counts().max()
    columns = [name for name in table.names if not _NO_RUN.fullmatch(fold(name))]
    options = [(f'column "{name}" names', name, table.frame[name]) for name in columns]
    if table.files is not None:
        options.insert(0, ("each file is", FILE, pd.Series(table.files)))
    answers = []
    for subject, value, column in options:
        codes = column.astype(str).factorize()[0]
        if codes.max() + 1 == copies and not keys.assign(run=codes).duplicated().any():
            answers.append(Answer(f"{subject} a run of training", "predictions.run", value))
    return answers
