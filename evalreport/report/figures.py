"""Tables and figures: the blocks that hold numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal

from evalreport.report.blocks import Block, Blocks, Container, Link
from evalreport.report.charts.kinds import Chart, IntervalChart, RankChart, Stroke
from evalreport.report.text import isolated
from evalreport.results.rounding import Rounded

# A legend wraps, so a name is cut only past this.
LONGEST_KEY = 120
_DIGITS = re.compile(r"[\d,]+(?:\.(\d+))?")


@dataclass(frozen=True)
class Cell:
    """A table's cell. `detail` is a quieter second line, and a `link` stands for the text."""

    text: str
    detail: str = ""
    style: str = ""
    link: Link | None = None


Row = list[Cell | str]


@dataclass(frozen=True)
class Table(Block):
    """A table whose rows begin with their headings. Only the columns in `prose` hold words."""

    columns: Sequence[Cell | str]
    rows: Sequence[Sequence[Cell | str]]
    prose: Sequence[int] = ()
    notes: Sequence[str] = ()

    def sort_values(self) -> dict[tuple[int, int], str]:
        """By row and column, the exact values of the cells that their text would sort wrongly.

        The other cells go without, since a value in each would add much to a page's size.
        """
        return {
            (row, column): f"{value:.9g}"
            for column, cells in enumerate(zip_longest(*self.rows, fillvalue=""))
            for row, value in _hidden_by_rounding(cells).items()
        }


def _hidden_by_rounding(cells: Sequence[Cell | str]) -> dict[int, float]:
    """The values of cells that read alike but differ, or of all if their decimals vary."""
    alike: defaultdict[str, dict[int, float]] = defaultdict(dict)
    places = set()
    for row, cell in enumerate(cells):
        text = cell if isinstance(cell, str) else cell.text
        if isinstance(text, Rounded) and (digits := _DIGITS.search(text)):
            alike[digits[0]][row] = text.value
            places.add(len(digits[1] or ""))
    unclear = (group for group in alike.values() if len(places) > 1 or len({*group.values()}) > 1)
    return {row: value for group in unclear for row, value in group.items()}


class Footnotes:
    """A table's numbered notes, each given once however many cells refer to it."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def mark(self, text: str | None) -> str:
        return f" [{self._numbers.setdefault(text, len(self._numbers) + 1)}]" if text else ""

    def lines(self) -> list[str]:
        return [f"[{n}] {text[:1].upper()}{text[1:]}" for text, n in self._numbers.items()]


@dataclass(frozen=True)
class Key:
    """One entry of a legend. Legends are HTML, which wraps long names as SVG cannot."""

    label: str
    colour: str
    mark: Literal["dot", "ring", "dash", "square", "tick"] | Stroke = "dot"

    @property
    def text(self) -> str:
        return isolated(self.label)


@dataclass(frozen=True)
class Slider:
    """A control that scripts add. Each of its `stops` has a text for each name, its own first."""

    names: Sequence[str]
    stops: Sequence[Sequence[str]]
    start: int


@dataclass(frozen=True)
class Figure(Block):
    """A chart that fits a phone, with its caption and its numbers. Markdown leaves it out."""

    media = ("html",)

    title: str
    caption: str
    chart: Chart
    table: Table
    legend: Sequence[Key] = ()
    # Takes the chart's place on a larger screen, where it fills the line under a heading.
    wide: Chart | None = None
    # A dense figure fills the line too. If it `scrolls`, a phone does not shrink it.
    dense: bool = False
    scrolls: bool = False
    slider: Slider | None = None

    @property
    def charts(self) -> list[Chart]:
        return [self.chart, self.wide] if self.wide else [self.chart]


def wide_figure(title: str, caption: str, chart: IntervalChart | RankChart, table: Table) -> Figure:
    return Figure(title, caption, chart, table, wide=replace(chart, wide=True))


def charts_in(blocks: Blocks) -> Iterator[Chart]:
    """The charts of every figure, at any depth."""
    for block in blocks:
        if isinstance(block, Figure):
            yield from block.charts
        elif isinstance(block, Container):
            yield from charts_in(block.content)
