"""Reads CSV and other delimited text. The header and separator are found by the target's name."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from statistics import mode

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.core.errors import Refused
from evalreport.data.io.aligned import by_position, by_runs, words
from evalreport.data.io.table import (
    HEAD_ROWS,
    NoRows,
    Place,
    RawTable,
    fitted_to,
    names_target,
    tidy,
    widest,
)
from evalreport.data.text import TEXT
from evalreport.study.schema.datasets import ReadSpec
from evalreport.tasks.labels import fold

SEPARATORS = ",;\t|"
_SPACES = " "
_CHUNK_CELLS, _FEWEST_CHUNK_ROWS = 400_000, 500
# A sentinel line added at the end. If it is not parsed as its own row, a quote was left open.
_END = "\0end\0"
_MEND = (
    "Mend that line (a cell that holds the separator needs quotes), or set read.separator or "
    "read.skip_rows if the header was mistaken."
)

Row = tuple[int, list[str]]


def read_delimited(file: Iterable[str], target: str, read: ReadSpec) -> RawTable:
    """The table in delimited text, indexed by line number."""
    csv.field_size_limit(2**30)
    skipped = read.skip_rows or 0
    lines = islice(file, skipped, None)
    head = list(islice(lines, HEAD_ROWS))
    head[:1] = [line.removeprefix("\ufeff") for line in head[:1]]
    separator, start = _layout(head, target, read)
    if separator == _SPACES:
        rows = _spaced_rows([*head[start:], *lines], skipped + start, has_header=not read.columns)
    elif separator == "\t" and read.separator is None:
        rows = _tabbed_rows([*head[start:], *lines], skipped + start, target, read)
    else:
        rows = _rows(chain(head[start:], lines), separator, skipped + start)
    names = read.columns or next(rows, (0, []))[1]
    return replace(tidy(_frame(names, rows), "line"), separator=separator)


def _layout(head: list[str], target: str, read: ReadSpec) -> Place:
    """The separator, and the index of the first line to read."""
    nonblank = [index for index, line in enumerate(head) if line.strip()]
    if not nonblank:
        raise NoRows("the file is empty.")
    starts = nonblank[:1] if read.columns or read.skip_rows is not None else nonblank
    options: dict[Place, list[str]] = {}
    for start in starts:
        for separator in (read.separator or SEPARATORS).replace(_SPACES, ""):
            # A name in quotes may run over several lines.
            cells = next(csv.reader(head[start:], delimiter=separator, skipinitialspace=True))
            if not read.columns and names_target(cells, target):
                return separator, start
            options[separator, start] = cells
    if not options:
        return _spaced_header(head, starts, target)
    place = widest([*options.items()])
    # Without a header, `widest` may miss tabs as the separator, since it ignores empty cells.
    tabbed = "\t", place[1]
    if (
        read.columns
        and len(options[place]) != len(options.get(tabbed, ())) == len(read.columns) > 1
    ):
        return tabbed
    # Spaces come last, since any title or sentence has them.
    if read.separator is None:
        spaced = _spaced_header(head, starts, target)
        names = words(head[spaced[1]])
        if read.columns:
            is_spaced = len(options[place]) < len(read.columns) == len(names)
        else:
            one_name = all(len(options[candidate, spaced[1]]) == 1 for candidate in SEPARATORS)
            target_is_alone = any(fold(cells[0]) == fold(target) for cells in options.values())
            like_rows = len(options[place]) == 1 or len(names) == len(words(head[nonblank[-1]]))
            is_spaced = len(names) > 1 and one_name and like_rows and not target_is_alone
            if (
                not is_spaced
                and "\t" in head[spaced[1]]
                and names_target(names, target)
                and like_rows
            ):
                return "\t", spaced[1]
        if is_spaced:
            return spaced
    return place


def _spaced_header(head: list[str], starts: list[int], target: str) -> Place:
    """The likely header of space-separated text: a line about as wide as the rows.

    A line that names the target is preferred.
    """
    options = {start: words(head[start]) for start in starts}
    naming_target = [start for start in starts if names_target(options[start], target)] or starts
    usual_width = mode([len(cells) for cells in options.values()][::-1])
    return _SPACES, next(
        (start for start in naming_target if 0 <= usual_width - len(options[start]) <= 1),
        naming_target[0],
    )


def _spaced_rows(lines: list[str], offset: int, *, has_header: bool) -> Iterator[Row]:
    """Numbered rows of text whose cells are separated, or aligned, by spaces."""
    numbered = {n: line for n, line in enumerate(lines, offset + 1) if line.strip()}
    # A line of dashes may underline the header.
    if has_header and not "".join(lines[1:2]).strip("-= \r\n"):
        numbered.pop(offset + 2, None)
    rows: Iterable[list[str]] = map(words, numbered.values())
    if has_header and len({len(words(line)) for line in numbered.values()}) > 1:
        header, *others = numbered.values()
        rows = by_position(header, others) or rows
    return zip(numbered, rows, strict=True)


def _tabbed_rows(lines: list[str], offset: int, target: str, read: ReadSpec) -> Iterator[Row]:
    """Numbered rows of text with tabs, which is TSV unless runs of tabs fit it better."""
    numbered = {n: line for n, line in enumerate(lines, offset + 1) if line.strip()}
    rows = by_runs([*numbered.values()], target, read.columns)
    if rows:
        return zip(numbered, rows, strict=True)
    return _rows(lines, "\t", offset)


def _rows(lines: Iterable[str], separator: str, offset: int) -> Iterator[Row]:
    """The rows that are not empty, each with the number of its first line."""
    reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    number = offset + 1
    for cells in reader:
        if cells and cells[-1].endswith(_END):
            if cells != [_END]:
                raise Refused(f"line {number} opens a quote that is never closed.")
        elif "".join(cells).strip():
            yield number, cells
        number = offset + reader.line_num + 1


def _frame(names: list[str], rows: Iterator[Row]) -> pd.DataFrame:
    """A frame of trimmed text under these column names. A ragged row is refused."""
    width = len(names)
    named = max((index + 1 for index, name in enumerate(names) if name.strip()), default=0)
    numbers: list[int] = []
    chunks: list[list[pa.Array]] = [[] for _ in names]
    # In chunks, since cells as Python strings take many times the file's size.
    while chunk := list(islice(rows, max(_CHUNK_CELLS // (width or 1), _FEWEST_CHUNK_ROWS))):
        numbers += [number for number, _ in chunk]
        cells = [fitted_to(number, row, named, width, _MEND) for number, row in chunk]
        texts = pc.utf8_trim_whitespace(pa.array([*chain(*cells)], pa.large_string()))
        by_column = texts.take(np.arange(len(texts)).reshape(len(chunk), width).T.ravel())
        for position, column in enumerate(chunks):
            column.append(by_column.slice(position * len(chunk), len(chunk)))
    arrays = [pd.array(pa.chunked_array(column, pa.large_string()), TEXT) for column in chunks]
    frame = pd.DataFrame(dict(enumerate(arrays)), index=numbers, copy=False)
    return frame.set_axis(names, axis=1)
