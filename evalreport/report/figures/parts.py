"""The values that templates lay out: tables and figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

from evalreport.report.drawing import Chart


@dataclass(frozen=True)
class Cell:
    """`detail` is a quieter second line. A cell with a `model` links to that model's card."""

    text: str
    detail: str = ""
    model: str | None = None
    style: str = ""


@dataclass(frozen=True)
class Table:
    """The first cell of a row is its heading. Columns in `prose` hold words; the rest, numbers."""

    columns: Sequence[Cell | str]
    rows: Sequence[Sequence[Cell | str]]
    prose: Sequence[int] = ()
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Key:
    """One entry of a legend. Legends are HTML, which wraps long names as SVG cannot."""

    label: str
    colour: str
    mark: Literal["dot", "ring", "dash", "square"] = "dot"


@dataclass(frozen=True)
class Figure:
    """`chart` fits a phone; `wide`, if there is one, takes its place on a larger screen."""

    title: str
    caption: str
    chart: Chart
    table: Table
    wide: Chart | None = None
    legend: Sequence[Key] = ()
    dense: bool = False

    @property
    def charts(self) -> list[Chart]:
        return [self.chart, self.wide] if self.wide else [self.chart]


@dataclass(frozen=True)
class Interval:
    """A row of the `intervals` chart."""

    label: str
    value: float
    low: float | None
    high: float | None
    colour: str
    text: str
    tip: str
    versus: str = ""
    remark: str = ""
    hollow: bool = False


@dataclass(frozen=True)
class Point:
    """A dot of the `points` chart."""

    x: float
    y: float
    colour: str
    tip: str
    low: float | None = None
    high: float | None = None
    label: str = ""
    hollow: bool = False


class Shade(TypedDict):
    """A cell of the `heatmap` chart."""

    row: int
    column: int
    colour: str
    strength: float
    text: str
    tip: str


def interval_figure(
    title: str,
    caption: str,
    rows: Sequence[Interval],
    table: Table,
    *,
    axis: str,
    reference: float | None = None,
    margin: float | None = None,
) -> Figure:
    shared = {"rows": [vars(row) for row in rows], "reference": reference, "margin": margin}
    narrow, wide = (Chart.of("intervals", title=axis, wide=w, **shared) for w in (False, True))
    return Figure(title, caption, narrow, table, wide)


def point_chart(points: Sequence[Point], x_title: str, y_title: str, **options: object) -> Chart:
    rows = [vars(point) for point in points]
    return Chart.of("points", rows=rows, x_title=x_title, y_title=y_title, **options)
