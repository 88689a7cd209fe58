"""Splits lines into cells at runs of whitespace, or at the gaps between aligned columns."""

import csv
import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from evalreport.data.io.table import names_target

_WORD = re.compile(r'"((?:[^"]|"")*)"(?!\S)|([^ \t\r\n]+)')
# Matches a cell that is probably two: it has a double space, or two numbers.
_MERGED = re.compile(r"\s\s|^[-+.,0-9]+ [-+.,0-9]+$")
_IN_TEXT = re.compile(r"[^\s0-9] [^\s0-9]")
_TWO_WORDS = re.compile(r"[^\W\d] [^\W\d]")
_QUOTED = re.compile(r'"[^"]*"')
_GAP = re.compile(r"\S  +\S")


def words(line: str) -> list[str]:
    """A line's cells between runs of white space. A cell in double quotes may hold spaces."""
    return [bare or quoted.replace('""', '"') for quoted, bare in _WORD.findall(line)]


def by_runs(
    lines: Sequence[str], target: str, columns: Sequence[str] | None
) -> list[list[str]] | None:
    """Splits lines at runs of tabs, or of any whitespace. Returns None if that does not fit.

    Every line must give one cell per column, and none may split differently as valid TSV. Without
    `columns`, the first line is the header.
    """
    rows = lines if columns else lines[1:]
    if _is_tsv(lines, target, columns):
        return None
    has_empty = not all(all(_tab_cells(line)) for line in lines)
    for cut in (_filled_cells, words) if has_empty else (words,):
        width = len(columns or cut(lines[0]))
        if any(len(cut(line)) != width for line in lines):
            continue
        if any(len(cells := _tab_cells(row)) == width and cells != cut(row) for row in rows):
            continue
        if cut is not words or not any(_TWO_WORDS.search(_QUOTED.sub("", row)) for row in rows):
            return [*map(cut, lines)]
    return None


def _is_tsv(lines: Sequence[str], target: str, columns: Sequence[str] | None) -> bool:
    """Whether every line has one tab between each two columns, and spaces separate nothing."""
    names = columns or _tab_cells(lines[0])
    if not all(names[1:-1]) or any(line.count("\t") != len(names) - 1 for line in lines):
        return False
    hides_target = not names_target(names, target) and names_target(words(lines[0]), target)
    has_gaps = _GAP.search(lines[0]) or all(map(_GAP.search, lines[1:]))
    return bool(columns) or not (hides_target or has_gaps)


def _tab_cells(line: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], "excel-tab", skipinitialspace=True))]


def _filled_cells(line: str) -> list[str]:
    return [cell for cell in _tab_cells(line) if cell]


def by_position(header: str, lines: Sequence[str]) -> list[list[str]] | None:
    """The cells of fixed-width text, cut at the gaps that run down all its lines.

    Cells may then be empty, or hold a space. None, unless each column has a name and cells. The
    first may lack its name, as a printed table's index does.
    """
    lines = [line.rstrip().expandtabs() for line in (header, *lines)]
    used = np.zeros(max(map(len, lines)) + 1, bool)
    for line in lines:
        used[: len(line)] |= np.frombuffer(line.encode("utf-32-le"), "<u4") != ord(" ")
    spans = np.flatnonzero(np.diff(used, prepend=False)).reshape(-1, 2).tolist()
    spans = _without_false_gaps(spans, lines)
    names, *rows = ([line[start:end].strip() for start, end in spans] for line in lines)
    columns = list(zip(*rows, strict=True))
    if len(names) < 2 or not all(names[1:]) or not all(map(any, columns)):
        return None
    if not (names[0] or all(columns[0])) or any(map(_MERGED.search, chain(*rows))):
        return None
    return [names, *rows]


def _without_false_gaps(spans: list[list[int]], lines: list[str]) -> list[list[int]]:
    """Merges spans that were split at a space inside a cell, such as the only "New York"."""
    header, *rows = lines
    false_gaps: set[int] = set()
    for start, end in (span for span in spans if not header[slice(*span)].strip()):
        filled = [row for row in rows if row[start:end].strip()]
        gaps = [
            gap
            for gap in (start - 1, end)
            if gap > 0 and all(_IN_TEXT.fullmatch(row[gap - 1 : gap + 2]) for row in filled)
        ]
        false_gaps.update(gaps if len(gaps) == 1 else ())
    starts = [start for start, _ in spans if start - 1 not in false_gaps]
    ends = [end for _, end in spans if end not in false_gaps]
    return [*map(list, zip(starts, ends, strict=True))]
