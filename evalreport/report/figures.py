"""Tables and figures: the blocks that hold numbers, and that a paper's files are made from.

An export reads these fields of both, and never the blocks around them:

- `key` names its file. Without one, the title does.
- `group` and `title` head it. A group is what stands over it on the page, if anything.
- A table's `lead` is the paragraph that introduces it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal

from evalreport.report.blocks import (
    Block,
    Blocks,
    Container,
    Details,
    Link,
    Paragraph,
    Subheading,
    leaves,
)
from evalreport.report.charts import heatmap
from evalreport.report.charts.kinds import Chart, HeatmapChart, IntervalChart, RankChart, Stroke
from evalreport.report.charts.own import SpecChart
from evalreport.report.charts.xy import Line
from evalreport.report.text import isolated
from evalreport.results.rounding import Rounded

# Legends wrap, so a label is shortened only past this many characters.
LONGEST_KEY = 120
_DIGITS = re.compile(r"[\d,]+(?:\.(\d+))?")


@dataclass(frozen=True)
class Cell:
    """A table's cell. `detail` is a muted second line, and a `link` replaces the text."""

    text: str
    detail: str = ""
    style: str = ""
    link: Link | None = None

    @staticmethod
    def of(cell: "Cell | str") -> "Cell":
        return Cell(cell) if isinstance(cell, str) else cell

    @property
    def plain(self) -> str:
        """The text, with any detail in brackets after it."""
        return f"{self.text} ({self.detail})" if self.detail else self.text


@dataclass(frozen=True)
class Footnote:
    """A note under a table, shown in its cell as a number. It is omitted if `text` is empty."""

    text: str | None


@dataclass(frozen=True)
class NotedCell:
    """A cell with footnotes among its words. It becomes a `Cell` when its table numbers them."""

    text: str | Sequence[str | Footnote]
    detail: str | Sequence[str | Footnote] = ""
    style: str = ""


@dataclass(frozen=True)
class TableColumn:
    """A table's column. It holds numbers, unless it is the first or holds `prose`."""

    head: Cell | str
    cells: Iterable[Cell | NotedCell | str]
    prose: bool = False


@dataclass(frozen=True)
class Fold:
    """Collapses a long table: all but the first `after` rows are folded under `summary`."""

    after: int
    summary: str


@dataclass(frozen=True)
class Table(Block):
    """A table whose rows begin with their headings. Sections build one with `Table.of`."""

    columns: Sequence[Cell | str]
    rows: Sequence[Sequence[Cell | str]]
    prose: Sequence[int] = ()
    notes: Sequence[str] = ()
    fold: Fold | None = None
    key: str = ""
    group: str = ""
    title: str = ""
    lead: str = ""

    @staticmethod
    def of(
        *columns: TableColumn | None,
        notes: Sequence[str] = (),
        fold: Fold | None = None,
        key: str = "",
        title: str = "",
    ) -> "Table":
        """A table of the columns that are not None, with its footnotes ahead of the `notes`."""
        shown, footnotes = [column for column in columns if column], _Footnotes()
        rows = zip(*(column.cells for column in shown), strict=True)
        numbered = [[*map(footnotes.numbered, row)] for row in rows]
        return Table(
            [column.head for column in shown],
            numbered,
            prose=[i for i, column in enumerate(shown) if column.prose],
            notes=[*footnotes.lines(), *notes],
            fold=fold,
            key=key,
            title=title,
        )

    def unfolded(self) -> tuple["Table", Details | None]:
        """The table as a page shows it: the rows in view, and any that are folded."""
        if self.fold is None or len(self.rows) <= self.fold.after:
            return self, None
        start = replace(self, rows=self.rows[: self.fold.after], fold=None)
        tail = replace(self, rows=self.rows[self.fold.after :], fold=None, notes=())
        return start, Details(self.fold.summary, [tail])

    def sort_values(self) -> dict[tuple[int, int], str]:
        """Exact values by (row, column), for cells whose rounded text would sort wrongly.

        Other cells get none, to keep pages small.
        """
        return {
            (row, column): f"{value:.9g}"
            for column, cells in enumerate(zip_longest(*self.rows, fillvalue=""))
            for row, value in _hidden_by_rounding(cells).items()
        }


def _hidden_by_rounding(cells: Sequence[Cell | str]) -> dict[int, float]:
    """By row, the values of cells that differ but print alike, or of all if their decimals vary."""
    alike: defaultdict[str, dict[int, float]] = defaultdict(dict)
    places = set()
    for row, cell in enumerate(cells):
        text = cell if isinstance(cell, str) else cell.text
        if isinstance(text, Rounded) and (digits := _DIGITS.search(text)):
            alike[digits[0]][row] = text.value
            places.add(len(digits[1] or ""))
    unclear = (group for group in alike.values() if len(places) > 1 or len({*group.values()}) > 1)
    return {row: value for group in unclear for row, value in group.items()}


class _Footnotes:
    """Numbers a table's footnotes as they are met, each once however many cells refer to it."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def numbered(self, cell: Cell | NotedCell | str) -> Cell | str:
        if not isinstance(cell, NotedCell):
            return cell
        return Cell(self._joined(cell.text), self._joined(cell.detail), cell.style)

    def lines(self) -> list[str]:
        return [f"[{n}] {text[:1].upper()}{text[1:]}" for text, n in self._numbers.items()]

    def _joined(self, pieces: str | Sequence[str | Footnote]) -> str:
        if isinstance(pieces, str):
            return pieces
        text = ""
        for piece in pieces:
            if isinstance(piece, str):
                text += piece
            elif piece.text:
                text += f" [{self._numbers.setdefault(piece.text, len(self._numbers) + 1)}]"
        return text.strip()


@dataclass(frozen=True)
class Key:
    """One entry of a legend. Legends are HTML, which wraps long names as SVG cannot."""

    label: str
    colour: str
    symbol: Literal["dot", "ring", "dash", "square", "tick"] | Stroke = "dot"

    @property
    def text(self) -> str:
        return isolated(self.label)


def line_keys(lines: Iterable[Line]) -> list[Key]:
    """A legend for curves, with one entry for those that look alike and share a name."""
    return list(dict.fromkeys(Key(line.series, line.colour, line.stroke) for line in lines))


@dataclass(frozen=True)
class Slider:
    """An interactive slider. Each of its `stops` has one text for each of `names`.

    The first name and text are the slider's position, and `start` is the initial stop.
    """

    names: Sequence[str]
    stops: Sequence[Sequence[str]]
    start: int


@dataclass(frozen=True)
class Figure(Block):
    """A chart that fits a phone, with its caption and data table. Markdown leaves it out.

    The `caption` says in a line or two what to see, and which rows it comes from. The rest of how
    to read it is the `detail`, which a page folds with the numbers and an export adds to it.
    """

    media = ("html",)

    title: str
    caption: str
    chart: Chart
    table: Table
    legend: Sequence[Key] = ()
    # Replaces `chart` on larger screens, at full width.
    wide: Chart | None = None
    # A `dense` figure is full width too. One that `scrolls` is not shrunk on a phone.
    dense: bool = False
    scrolls: bool = False
    slider: Slider | None = None
    key: str = ""
    group: str = ""
    detail: str = ""

    @property
    def whole_caption(self) -> str:
        return f"{self.caption} {self.detail}".strip()

    @property
    def pinned(self) -> heatmap.MatrixLayout | None:
        """The layout of a matrix that scrolls, by which a phone keeps its rows' names in view."""
        if self.scrolls and isinstance(self.chart, HeatmapChart):
            return heatmap.layout(self.chart)
        return None

    @property
    def is_own(self) -> bool:
        """Whether the study's author made the chart, which may then have any size and shape."""
        return isinstance(self.chart, SpecChart)

    @property
    def charts(self) -> list[Chart]:
        return [self.chart, self.wide] if self.wide else [self.chart]


def wide_figure(
    title: str,
    caption: str,
    chart: IntervalChart | RankChart,
    table: Table,
    *,
    key: str,
    detail: str = "",
) -> Figure:
    wide = replace(chart, wide=True)
    return Figure(title, caption, chart, table, wide=wide, key=key, detail=detail)


def charts_in(blocks: Blocks) -> Iterator[Chart]:
    """The charts of every figure, at any depth."""
    for block in leaves(blocks):
        if isinstance(block, Figure):
            yield from block.charts


def for_export(
    blocks: Blocks, *, group: str = "", key: str = "", lead: str = ""
) -> list[Block | None]:
    """The blocks, with the export fields of their tables and figures filled in.

    `group` prefixes their group, `key` (or else `group`) their key, and `lead` is the default lead
    of tables.
    """

    def filed(block: Block | None) -> Block | None:
        if isinstance(block, Container):
            return replace(block, content=[*map(filed, block.content)])
        if isinstance(block, Table):
            block = replace(block, lead=block.lead or lead)
        if group and isinstance(block, Table | Figure):
            groups = ", ".join(filter(None, [group, block.group]))
            return replace(block, group=groups, key=f"{key or group} {block.key or block.title}")
        return block

    return [*map(filed, blocks)]


def headed(title: str, blocks: Blocks, *, key: str = "") -> list[Block | None]:
    """A subheading and its blocks, which an export puts in a group of that title."""
    return [Subheading(title), *for_export(blocks, group=title, key=key)]


def folded(summary: str, blocks: Blocks, *, key: str = "", open: bool = False) -> Details:
    """Blocks folded under a summary, which an export puts in a group of that title."""
    return Details(summary, for_export(blocks, group=summary, key=key), open=open)


def introduced(lead: str, blocks: Blocks) -> list[Block | None]:
    """A lead paragraph followed by `blocks`, whose tables get that `lead` for export."""
    return [Paragraph(lead, "lead"), *for_export(blocks, lead=lead)]


def titled(table: Table) -> list[Block | None]:
    """A table under its title, which is styled as a figure's title."""
    return [Paragraph(table.title, "figure-title"), table]
