"""RawTable: a table as its source gives it, before any column has a type.

Also what the readers share: finding the header, flattening nested objects and tidying names.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused, unknown
from evalreport.data.own_cells import OwnCells
from evalreport.metrics.prediction import Array
from evalreport.tasks.labels import as_text, fold

HEAD_ROWS = 100
# A candidate header position: (separator or sheet name, row index).
Place = tuple[str, int]
# A nested object is not split into columns if they would have this many cells per value.
_SPARSEST = 100


class NoRows(Refused):
    """A file has no data rows. Among the files of a glob, such a file is skipped."""


class OtherFormat(Refused):
    """A file in a format that is not read, for which a `loader` function can be advised."""


@dataclass(frozen=True, eq=False)
class RawTable:
    """A table of unparsed cells. The frame's index numbers the source's lines or rows (`unit`)."""

    frame: pd.DataFrame
    unit: str = "row"
    # The target's name, where the source brings one.
    target: str | None = None
    # Which rows come from a separate test file.
    held_out: Array | None = None
    # The file's delimiter. A semicolon suggests that commas are decimal separators.
    separator: str | None = None
    # Each row's file, where a glob matched several.
    files: Array | None = None
    # Whether the files of a glob may have different columns, as JSON files may.
    optional_columns: bool = False
    # The test file's own separator.
    test_separator: str | None = None
    # By column, the label that the file gives to the code 1.
    labels_of_one: Mapping[str, str] = field(default_factory=dict)
    # Each column as the caller's frame holds it, if the table comes from memory.
    own: Mapping[str, OwnCells] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    def find(self, name: str) -> str:
        """A column's name as the table spells it. An unknown name is refused."""
        return find_column(name, self.frame.columns)

    def has(self, name: str) -> bool:
        return fold(name) in map(fold, self.names)

    def place(self, position: int) -> str:
        """A row's place in words, such as "line 12 of the test file"."""
        file = None if self.files is None else self.files[position]
        if not file and self.held_out is not None and self.held_out[position]:
            file = "the test file"
        return f"{self.unit} {self.frame.index[position]}{f' of {file}' if file else ''}"

    def take(self, rows: Array | slice) -> "RawTable":
        held_out, files = (None if a is None else a[rows] for a in (self.held_out, self.files))
        own = {name: cells.take(rows) for name, cells in self.own.items()}
        return replace(self, frame=self.frame.iloc[rows], held_out=held_out, files=files, own=own)

    def with_test(self, test: "RawTable") -> "RawTable":
        """The training table and the test file's as one, with the test rows last."""
        frame = _concatenated([self.frame, self._in_my_columns(test, "the training file", "it")])
        files = [np.full(len(t.frame), None) if t.files is None else t.files for t in (self, test)]
        held_out = np.arange(len(frame)) >= len(self.frame)
        return replace(
            self,
            frame=frame,
            held_out=held_out,
            files=np.concatenate(files),
            test_separator=test.separator,
        )

    def parts(self) -> tuple["RawTable", "RawTable | None"]:
        """The training table's rows, and the test file's if there is one."""
        if self.held_out is None or self.held_out.all() or not self.held_out.any():
            return self, None
        start = int(self.held_out.argmax())
        test = replace(self.take(slice(start, None)), separator=self.test_separator)
        return self.take(slice(start)), test

    def _in_my_columns(self, other: "RawTable", my_title: str, other_title: str) -> pd.DataFrame:
        """Another table's cells, with this one's column names and order. Errors use the titles."""
        if other.names == self.names:
            return other.frame
        if len(other.names) > len(self.names):
            for name in other.names:
                find_column(name, self.frame.columns, f"{my_title} has no column")
        names = [
            find_column(n, other.frame.columns, f"{other_title} has no column") for n in self.names
        ]
        return other.frame[names].set_axis(self.names, axis=1)


def stacked(tables: Mapping[str, RawTable]) -> RawTable:
    """The tables of several files, keyed by file name, as one table."""
    if not tables:
        raise NoRows("the files have no rows of data.")
    name, first = next(iter(tables.items()))
    frames = []
    for other, table in tables.items():
        # Files with different separators may also use different decimal separators.
        if table.separator != first.separator:
            raise Refused(f"{name} and {other} differ in their format or their separator.")
        columns_may_differ = first.optional_columns and table.optional_columns
        frames.append(
            table.frame if columns_may_differ else first._in_my_columns(table, name, other)
        )
    files = np.repeat(np.array(list(tables), object), [*map(len, frames)])
    return replace(first, frame=_concatenated(frames), files=files)


def _concatenated(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenates frames. A categorical column stays one, though its categories differ by file."""
    frame = pd.concat(frames)
    for name, dtype in frames[0].dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype) and frame[name].dtype != dtype:
            frame[name] = frame[name].astype("category")
    return frame


def find_column(name: str, names: Collection[str], error_start: str = "there is no column") -> str:
    """The column of that name, ignoring letter case. An unknown name is refused."""
    if name in names:
        return name
    matches = [other for other in names if fold(other) == fold(name)]
    if len(matches) == 1:
        return matches[0]
    fields = _fields_of(name, names)
    if fields:
        message = f'{error_start} "{name}". Name one of its fields, such as "{fields[0]}".'
        raise Refused(message, code="unknown-name", suggestion=fields[0])
    raise unknown(f'{error_start} "{name}".', name, names, listed=30)


def find_columns(
    name: str, names: Collection[str], error_start: str = "there is no column"
) -> list[str]:
    """The column of that name, or else all the fields of the nested object of that name."""
    try:
        return [find_column(name, names, error_start)]
    except Refused:
        fields = _fields_of(name, names)
        if fields:
            return fields
        raise


def _fields_of(name: str, names: Collection[str]) -> list[str]:
    """The columns that are fields of the nested object of that name."""
    return [other for other in names if fold(other).startswith(f"{fold(name)}.")]


def fitted_to(number: int, cells: list[str], named: int, width: int, advice: str) -> list[str]:
    """Pads or trims a line's cells to `width`.

    Raises `Refused` if there are fewer than `named`, or if a cell past `width` has a value.
    """
    if len(cells) == width:
        return cells
    if len(cells) < named or "".join(cells[width:]).strip():
        raise Refused(f"line {number} has {len(cells)} cells, and the header has {named}. {advice}")
    return (cells + [""] * width)[:width]


def tidy(frame: pd.DataFrame, unit: str = "row") -> RawTable:
    """Trims column names, drops unnamed empty columns, and refuses duplicate names."""
    names = [str(name).strip() for name in frame.columns]
    kept: dict[str, int] = {}
    for position, name in enumerate(names):
        if not name:
            if not any(map(as_text, frame.iloc[:, position])):
                continue
            name = f"column {position + 1}"
        if name in kept:
            raise Refused(
                f'columns {kept[name] + 1} and {position + 1} are both named "{name}". Rename one, '
                "or name them all with read.columns and pass over the header with read.skip_rows."
            )
        kept[name] = position
    if list(kept) != list(frame.columns):
        frame = frame.iloc[:, list(kept.values())].set_axis(list(kept), axis=1)
    if frame.empty:
        raise NoRows("the table has no rows of data.")
    _refuse_totals(frame, unit)
    return RawTable(frame, unit)


def from_frame(frame: pd.DataFrame) -> RawTable:
    """A DataFrame as a table: a named index becomes columns, and empty rows are dropped."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    return tidy(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)).dropna(how="all"))


def _refuse_totals(frame: pd.DataFrame, unit: str) -> None:
    """Refuses a table whose last row holds totals."""
    for name in frame.columns[:2]:
        cell = frame[name].iloc[-1]
        is_total = isinstance(cell, str) and re.fullmatch(r"(?i)(grand )?(totals?|sum):?", cell)
        if is_total and len(frame) > 1 and [*map(str, frame[name])].count(cell) == 1:
            raise Refused(f'{unit} {frame.index[-1]} holds totals ("{cell}"), not data. Remove it.')


def names_target(cells: Sequence[object], target: str) -> bool:
    """Whether a row could be the header: it has the target's name and, unlike a title, others."""
    names = [fold(str(cell)) for cell in cells]
    return bool(target) and fold(target) in names and sum(map(bool, names)) > 1


def widest(options: Sequence[tuple[Place, Sequence[object]]]) -> Place:
    """The position of the first row that spans the table: the header, if none names the target."""
    filled = {
        place: [index for index, cell in enumerate(cells) if str(cell).strip()]
        for place, cells in options
    }
    fullest = max(filled, key=lambda place: len(filled[place]))
    return next(
        place
        for place, cells in filled.items()
        if place[0] == fullest[0]
        and 2 * len(cells) >= len(filled[fullest])
        and (len(cells) == len(filled[fullest]) or cells[-1:] == filled[fullest][-1:])
    )


def flattened(frame: pd.DataFrame) -> pd.DataFrame:
    """Gives each field of nested objects a column, named by its dotted path. Lists stay cells."""
    columns: dict[str, object] = {}
    nested = {name for name, dtype in frame.dtypes.items() if dtype == np.dtype(object)}
    nested = {name for name in nested if dict in map(type, frame[name].to_numpy())}
    if not nested:
        return frame
    for name, cells in frame.items():
        fields = (
            _nested_columns(str(name), cells.to_numpy())
            if name in nested
            else [(name, cells.array)]
        )
        for path, values in fields:
            if path in columns:
                raise Refused(f'"{path}" is both a key and the path of a nested one. Rename one.')
            columns[path] = pd.Series(values, dtype=values.dtype, copy=False)
    return pd.DataFrame(columns).set_axis(frame.index)


def _nested_columns(path: str, cells: Array) -> Iterator[tuple[str, Array]]:
    """The dotted path and the cells of each field of a column of nested objects."""
    objects = {row: cell for row, cell in enumerate(cells.tolist()) if type(cell) is dict}
    keys = dict.fromkeys(key for cell in objects.values() for key in cell)
    value_count = sum(map(len, objects.values()))
    if not keys or (len(keys) > _SPARSEST and len(keys) * len(cells) > _SPARSEST * value_count):
        yield path, cells
        return
    scalars = cells.copy()
    scalars[list(objects)] = None
    if not pd.isna(scalars).all():
        yield path, scalars
    for key in keys:
        field = np.full(len(cells), None, object)
        for row, cell in objects.items():
            field[row] = cell.get(key)
        yield from _nested_columns(f"{path}.{key}", field)
