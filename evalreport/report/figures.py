"""Tables and figures: the blocks that hold numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from evalreport.report.blocks import Block, Blocks, Container, Link
from evalreport.report.charts.kinds import Chart, IntervalChart, RankChart, Stroke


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
