"""Prose and tables that keep within the terminal's width. No text is cut, or read as markup."""

import io
import shutil
from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from evalreport.cli.terminal import inert

_INDENT = "  "
# With less, a table's columns would have no room at all.
_NARROWEST = 40


def _width() -> int:
    return max(shutil.get_terminal_size((100, 24)).columns, _NARROWEST)


def _lines(content: RenderableType, indent: str) -> list[str]:
    width = _width() - len(indent)
    console = Console(file=io.StringIO(), width=width, height=24, legacy_windows=False)
    lines = console.render_lines(content, pad=False)
    return [(indent + "".join(piece.text for piece in line)).rstrip() for line in lines]


def heading(text: str) -> list[str]:
    return ["", *_lines(Text(inert(text)), "")]


def prose(*texts: str) -> list[str]:
    return [line for text in texts if text for line in _lines(Text(inert(text)), _INDENT)]


def table(rows: Sequence[Sequence[str]], *, numbers: int | None = None) -> list[str]:
    """Aligned columns, without the empty ones. The widest wrap first, and the `numbers` last."""
    columns = {at: cells for at, cells in enumerate(zip(*rows, strict=True)) if any(cells)}
    grid = Table.grid(padding=(0, 2, 0, 0))
    for at, cells in columns.items():
        whole = at == numbers and max(map(cell_len, cells)) <= _width() // 3
        grid.add_column(overflow="fold", no_wrap=whole)
    for row in zip(*columns.values(), strict=True):
        grid.add_row(*(Text(inert(cell)) for cell in row))
    return _lines(grid, _INDENT) if columns else []
