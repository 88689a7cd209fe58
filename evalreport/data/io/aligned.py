"""Cuts lines into cells at spaces: at each run of them, or where the columns are aligned."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

_WORD = re.compile(r'"((?:[^"]|"")*)"(?!\S)|([^ \t\r\n]+)')
# Two cells that were taken for one.
_MERGED = re.compile(r"\s\s|^[-+.,0-9]+ [-+.,0-9]+$")
_IN_TEXT = re.compile(r"[^\s0-9] [^\s0-9]")


def words(line: str) -> list[str]:
    return [bare or quoted.replace('""', '"') for quoted, bare in _WORD.findall(line)]


def by_position(header: str, lines: Sequence[str]) -> list[list[str]] | None:
    """The cells of the header and of each line, between the gaps that run down all of them.

    Cells may then be empty, or hold a space. None, unless each column has a name and cells. The
    first may lack its name, as a printed table's index does.
    """
    lines = [line.rstrip().expandtabs() for line in (header, *lines)]
    used = np.zeros(max(map(len, lines)) + 1, bool)
    for line in lines:
        used[: len(line)] |= np.frombuffer(line.encode("utf-32-le"), "<u4") != ord(" ")
    spans = np.flatnonzero(np.diff(used, prepend=False)).reshape(-1, 2).tolist()
    spans = _whole(spans, lines)
    names, *rows = ([line[start:end].strip() for start, end in spans] for line in lines)
    columns = list(zip(*rows, strict=True))
    if len(names) < 2 or not all(names[1:]) or not all(map(any, columns)):
        return None
    if not (names[0] or all(columns[0])) or any(map(_MERGED.search, chain(*rows))):
        return None
    return [names, *rows]


def _whole(spans: list[list[int]], lines: list[str]) -> list[list[int]]:
    """Closes the gap in a lone "New York", which leaves one of its words with no name above it."""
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
