"""Finds, for each test row, the row of predictions that another tool made for it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalreport.core.errors import Answer, Refused, question
from evalreport.data.dataset import Dataset
from evalreport.data.outside.by_time import key_columns, refuse_backtest, row_in_words, rows_by_time
from evalreport.data.outside.runs import run_answers
from evalreport.data.outside.split_column import SPLIT_LABELS
from evalreport.data.parsing.cells import Cells
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count, joined, quoted
from evalreport.tasks.labels import UNMATCHED, as_typed, fold, match


def rows_of(
    cells: Cells, column: str, name: str, stated: str | None, others: Sequence[str]
) -> Cells:
    """Selects the rows of one dataset or model from a file that may hold several.

    `column` is "dataset" or "model". Its value must be `stated`, if the study gives one, or else
    `name`. `others` are the study's other names.
    """
    name_column = cells.table.find(column) if stated else _column(cells, column)
    if name_column is None:
        return cells
    text = cells.text(name_column)
    labels = text.unique().tolist()
    is_wanted = match(labels, [stated or name, *others]) == 0
    if is_wanted.any():
        return cells.take(np.flatnonzero(text.isin(np.array(labels)[is_wanted].tolist())))
    if not stated and (match(labels, others) == UNMATCHED).all():
        # Several unknown values, or one such as "test", mean that the column is unrelated.
        if len(labels) > 1 or as_typed(labels[0]) in ("", *SPLIT_LABELS):
            return cells
        raise question(
            f"every row of the file is marked for the {column} {quoted(labels[0])}, and this is "
            f"{quoted(name)}. If it is the wrong file, name the right one.",
            Answer("those are the rows to score", f"predictions.{column}", labels[0]),
        )
    held = joined([*map(quoted, labels)], f"{column}s")
    raise Refused(
        f'no row is for the {column} "{stated or name}": the file holds {held}. To score those '
        f'rows, write predictions = {{ path = ..., {column} = "{labels[0]}" }}.',
        column if stated else "",
    )


def by_external(cells: Cells, names: Sequence[str]) -> tuple[Cells, dict[str, Cells]]:
    """The rows for the dataset itself, and those whose split names each of its external sets."""
    column = _column(cells, "split")
    if not names or column is None:
        return cells, {}
    positions = match(cells.text(column), names)
    externals = {
        names[index]: cells.take(np.flatnonzero(positions == index))
        for index in set(positions) - {UNMATCHED}
    }
    return cells.take(np.flatnonzero(positions == UNMATCHED)), externals


def _column(cells: Cells, name: str | None) -> str | None:
    """The column of that name in any letter case, or None."""
    return next(
        (column for column in cells.table.names if name and fold(column) == fold(name)), None
    )


class JoinedRows(NamedTuple):
    """`places` has the file's row for each test row, by split. `fixed`: the file names no splits.

    `padded` is an example of ids that differ only in leading zeros: (the file's, the dataset's).
    """

    places: list[Array]
    fixed: bool = True
    padded: tuple[str, str] | None = None


def _goes_by_time(cells: Cells, dataset: Dataset) -> bool:
    """Whether a file names its rows by series and time, and not by the dataset's own ids."""
    keys = [_column(cells, name) for name in key_columns(dataset)]
    ids = _column(cells, dataset.metadata.id_name)
    # Beside a backtest's keys, a bare id counts the file's own rows.
    ids = ids or (None if dataset.backtest else _column(cells, "id"))
    return bool(keys) and all(keys) and ids in (None, *keys)


def identified(cells: Cells, dataset: Dataset) -> tuple[pd.Series, Array]:
    """A file's ids, and the dataset's row for each, or `UNMATCHED`."""
    if _goes_by_time(cells, dataset):
        return rows_by_time(cells, dataset)
    key = _column(cells, dataset.metadata.id_name) or _column(cells, "id")
    if key is None:
        meaning = (
            f'that of "{dataset.metadata.id_name}"'
            if dataset.metadata.id_name
            else "its position, from 0"
        )
        keys = (
            joined([*map(quoted, key_columns(dataset))], "columns") if key_columns(dataset) else ""
        )
        instead = f" Or give it {keys}." * bool(keys)
        raise Refused(f'the file needs a column "id", with each row\'s id: {meaning}.{instead}')
    ids = cells.require(key)
    if dataset.metadata.id_name is None:
        _check_positions(cells, ids, len(dataset.y) + dataset.metadata.rows_without_target)
    return ids, match(ids, [str(row_id) for row_id in dataset.ids])


def join(cells: Cells, dataset: Dataset, tests: Mapping[str, Array]) -> JoinedRows:
    """Matches each split's test rows to the file's rows by id. A test row with none is refused."""
    names, known = list(tests), [str(row_id) for row_id in dataset.ids]
    refuse_backtest(cells, dataset)
    ids, rows = identified(cells, dataset)
    by_time = _goes_by_time(cells, dataset)
    by_split = _column(cells, "split")
    split = match(cells.text(by_split), names) if by_split else np.array([UNMATCHED])
    # Ignore a split column that names none of the study's splits, such as one with "test".
    fixed = bool((split == UNMATCHED).all())
    if fixed:
        split = np.zeros(len(rows), np.intp)
    elif (unknown := split == UNMATCHED).any():
        has = f"it has {count(len(names), 'split')}, from 0"
        if len(tests["0"]) == len(dataset.y):
            has = 'with no model to train, its method is "all"'
        raise Refused(
            f"{cells.table.place(int(unknown.argmax()))} names a split that the study lacks: "
            f'{has}. Set the one that the file was made for, such as split.method = "kfold".'
        )
    _check_once(cells, ids, rows, split)
    places = []
    for index, (name, test) in enumerate(tests.items()):
        chosen = np.flatnonzero((rows != UNMATCHED) & (fixed | (split == index)))
        place = np.full(len(dataset.y), UNMATCHED)
        place[rows[chosen]] = chosen
        lacking = test[place[test] == UNMATCHED]
        if len(lacking):
            strays = ids[rows == UNMATCHED]
            instead = (
                f" It has {quoted(strays.iloc[0])}, which the dataset lacks." if len(strays) else ""
            )
            first = row_in_words(dataset, lacking[0]) if by_time else known[lacking[0]]
            raise Refused(
                f"the file has no prediction for {count(len(lacking), 'test row')}"
                f"{'' if fixed else f' of split {name}'}, such as {'' if by_time else 'the id '}"
                f"{quoted(first)}.{instead} `evalreport export --splits` lists them."
            )
        places.append(place[test])
    pairs = ((text, known[row]) for text, row in zip(ids, rows, strict=True) if row != UNMATCHED)
    padded = (
        pair for pair in pairs if pair[0] != pair[1] and pair[0].lstrip("0") == pair[1].lstrip("0")
    )
    return JoinedRows(places, fixed, next(padded, None))


def _check_positions(cells: Cells, ids: pd.Series, rows: int) -> None:
    """Raises `Refused` unless ids are row positions from 0. Ids from 1 would misalign rows."""
    invalid = ~pd.to_numeric(ids, errors="coerce").between(0, rows - 1).to_numpy()
    if invalid.any():
        first = int(invalid.argmax())
        raise Refused(
            f"{cells.table.place(first)} has the id {quoted(ids.iloc[first])}, but the dataset's "
            f'ids are its rows\' positions, 0 to {rows - 1:,}. To use a column, set id = "NAME".'
        )


def _check_once(cells: Cells, ids: pd.Series, rows: Array, split: Array) -> None:
    """Refuses an id that has several predictions in one split."""
    keys, known = pd.DataFrame({"row": rows, "split": split}), np.flatnonzero(rows != UNMATCHED)
    repeated = keys.duplicated() & (rows != UNMATCHED)
    if repeated.any():
        first, hint = int(repeated.argmax()), ""
        for key in ("dataset", "model"):
            column = _column(cells, key)
            if column and cells.text(column).nunique() > 1:
                label = cells.text(column).iloc[0]
                hint = f' Choose one {key}: predictions = {{ path = ..., {key} = "{label}" }}.'
        cause = f"{cells.table.place(first)} repeats the id {quoted(ids.iloc[first])}.{hint}"
        if answers := run_answers(cells.take(known), keys.iloc[known]):
            raise question(cause, *answers)
        runs = ' If the file has several runs of training, name their column: run = "COLUMN".'
        raise Refused(cause if hint else cause + runs)
