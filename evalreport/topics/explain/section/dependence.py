"""How a model's mean prediction changes with each of its top columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from evalreport.report.blocks import Blocks, Details, Grid, Only, Paragraph
from evalreport.report.charts.axes import Axis
from evalreport.report.charts.kinds import STROKES, DotChart, IntervalRow
from evalreport.report.charts.xy import DASHES, SOLID, Dots, Layer, Point, Polyline, Ribbon, XYChart
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn, titled
from evalreport.report.formats import span
from evalreport.report.text import distinct
from evalreport.report.view import DatasetView
from evalreport.results.explain import ColumnDependence, Dependence, Response
from evalreport.results.rounding import MINUS, decimals, number
from evalreport.results.wording import count, shorten
from evalreport.topics.explain.section.coefficients import category_title

MOST_CHARTS = 2
_AXES = {"target": "Mean prediction", "probability": "Mean probability", "share": "Share predicted"}


def of_model(view: DatasetView, model: str) -> Blocks:
    dependence = view.dataset.models[model].dependence
    if dependence is None:
        return
    if dependence.reason:
        yield Paragraph(f"No partial dependence is given. {dependence.reason}", "small")
        return
    panels = _Panels(view, dependence, view.colours[model])
    columns = sorted(dependence.columns, key=lambda column: -_swing(_most_moved(column)))
    charted, others = columns[:MOST_CHARTS], columns[MOST_CHARTS:]
    yield Paragraph(f"{panels.answer(columns)} That is the model's doing, and shows no cause.")
    yield Grid([*map(panels.figure, charted)])
    yield Only("markdown", [Paragraph(panels.meaning), *panels.tables(charted)])
    if others:
        meaning = Only("html", [Paragraph(panels.meaning, "small")])
        yield Details(count(len(others), "more column"), [meaning, *panels.tables(others)])


def _swing(response: Response) -> float:
    return max(response.mean) - min(response.mean)


def _most_moved(column: ColumnDependence) -> Response:
    return max(column.responses, key=_swing)


def _drawn(column: ColumnDependence) -> list[Response]:
    """The responses of the classes whose predictions vary most with the column, in class order."""
    moved = sorted(column.responses, key=lambda response: -_swing(response))
    return [response for response in column.responses if response in moved[: len(STROKES)]]


def _values(column: ColumnDependence) -> list[str]:
    numbers = [f"{value:.10g}".replace("-", MINUS) for value in column.numbers]
    return numbers or [*map(category_title, column.categories)]


@dataclass(frozen=True)
class _Panels:
    """Builds a partial-dependence figure for each column, with shared decimals and y axis."""

    view: DatasetView
    dependence: Dependence
    colour: str

    @property
    def axis(self) -> str:
        return _AXES[self.dependence.scale or "target"]

    @cached_property
    def ends(self) -> tuple[float, float]:
        drawn = [response for column in self.dependence.columns for response in _drawn(column)]
        return min(min(response.least) for response in drawn), max(
            max(response.most) for response in drawn
        )

    @property
    def places(self) -> int:
        """Decimals for three figures of the range that is drawn."""
        low, high = self.ends
        return decimals(high - low or high)

    def _quantity(self, whose: str) -> str:
        return {
            "target": "the mean prediction",
            "probability": f"the mean probability of {whose}",
            "share": f"the share of rows that are predicted as {whose}",
        }[self.dependence.scale or "target"]

    def answer(self, columns: Sequence[ColumnDependence]) -> str:
        """A sentence on the first of the `columns`, which moves predictions most."""
        moved, tried = _most_moved(columns[0]), count(len(columns), "column")
        low, high = (number(end(moved.mean), self.places) for end in (min, max))
        if low == high:
            return f"Predictions barely move, on average, with the {tried} tried."
        moves = f"“{columns[0].column}” moves {self._quantity(f'“{self._class(moved)}”')}"
        if len(columns) == 1:
            return f"{moves} between {low} and {high}."
        return f"Of the {tried} tried, {moves} most: between {low} and {high}."

    @property
    def meaning(self) -> str:
        dependence = self.dependence
        what = self._quantity(f"“{self.view.positive}”" if self.view.positive else "each class")
        weighted = ", weighted" if self.view.dataset.weights else ""
        spread = (
            f" Ranges are the spread over {dependence.splits} splits, each with its own fit and "
            "test rows, and not confidence intervals."
        )
        return (
            f"This is {what} when each of {count(dependence.rows, 'test row')} is given one value "
            f"of a column{weighted}. Only the most important columns are tried."
            f"{spread if dependence.splits > 1 else ''} Where columns are correlated, some of "
            "these rows could not occur."
        )

    def tables(self, columns: Sequence[ColumnDependence]) -> Blocks:
        for column in columns:
            figure = self.figure(column)
            table = replace(
                figure.table, notes=[figure.caption], key=figure.key, title=figure.title
            )
            yield from titled(table)

    def figure(self, column: ColumnDependence) -> Figure:
        drawn, values = _drawn(column), _values(column)
        caption, table = self._caption(column, drawn, values), self._table(drawn, values)
        title, key = f"Dependence on {column.column}", f"dependence-on-{column.column}"
        # Categorical and two-valued columns are drawn as dots, not lines.
        if len(column.numbers) <= 2:
            return Figure(
                title, caption, self._dots(drawn, values), table, key=key, detail=self.meaning
            )
        strokes = list(zip(drawn, STROKES, strict=False))
        layers: list[Layer] = []
        for response, stroke in strokes:
            points = self._points(column, response)
            layers += [
                Ribbon(points),
                Polyline(points, DASHES.get(stroke, SOLID)),
                Dots(points, 22),
            ]
        legend = [Key(self._class(response), self.colour, stroke) for response, stroke in strokes]
        x = Axis("The column's value", padding=10, grid=False)
        y = Axis(self.axis, ends=self.ends, padding=10, title_room=200)
        chart = XYChart(x, y, layers, height=220)
        keys = legend if len(drawn) > 1 else ()
        return Figure(title, caption, chart, table, keys, key=key, detail=self.meaning)

    def _class(self, response: Response) -> str:
        return self.view.class_title(response.label or "")

    def _range(self, response: Response, index: int) -> tuple[float | None, float | None]:
        return (
            (response.least[index], response.most[index])
            if self.dependence.splits > 1
            else (None, None)
        )

    def _tip(self, response: Response, index: int, value: str) -> str:
        name = ", ".join(shorten(part, 40) for part in (value, self._class(response)) if part)
        ends = span(*self._range(response, index), self.places)
        return f"{name}: {number(response.mean[index], self.places)}" + (
            ends and f" (splits: {ends})"
        )

    def _points(self, column: ColumnDependence, response: Response) -> list[Point]:
        return [
            Point(
                column.numbers[index],
                response.mean[index],
                self.colour,
                self._tip(response, index, value),
                *self._range(response, index),
                series=self._class(response),
            )
            for index, value in enumerate(_values(column))
        ]

    def _dots(self, drawn: Sequence[Response], values: Sequence[str]) -> DotChart:
        classes = [*map(self._class, drawn)] if len(drawn) > 1 else [""]
        rows = [
            IntervalRow(
                label,
                response.mean[index],
                number(response.mean[index], self.places),
                self._tip(response, index, values[index]),
                self.colour,
                *self._range(response, index),
                detail=detail,
            )
            for response, detail in zip(drawn, classes, strict=True)
            for index, label in enumerate(values)
        ]
        return DotChart(rows, self.axis)

    def _table(self, drawn: Sequence[Response], values: Sequence[str]) -> Table:
        over, places = "range over splits" if self.dependence.splits > 1 else "", self.places
        titles = [*map(self._class, drawn)] if len(drawn) > 1 else [self.axis]
        columns = [TableColumn("Value", values)]
        for title, response in zip(titles, drawn, strict=True):
            cells = [
                Cell(number(mean, places), span(*self._range(response, index), places))
                for index, mean in enumerate(response.mean)
            ]
            columns.append(TableColumn(Cell(title, over), cells))
        return Table.of(*columns)

    def _caption(
        self, column: ColumnDependence, drawn: Sequence[Response], values: Sequence[str]
    ) -> str:
        moved = _most_moved(column)
        low, high = min(moved.mean), max(moved.mean)
        least, most = number(low, self.places), number(high, self.places)
        it = (
            f"On test rows, that of “{self._class(moved)}”" if len(drawn) > 1 else "On test rows it"
        )
        caption = f"{it} stays at {least}."
        if least != most:
            lowest, highest = distinct([values[moved.mean.index(end)] for end in (low, high)], 60)
            caption = f"{it} is lowest at {lowest} ({least}) and highest at {highest} ({most})."
        if self.dependence.splits > 1:
            caption += " Ranges are over splits."
        if len(drawn) < len(column.responses):
            caption += f" These are the {len(drawn)} classes that it moves most."
        if column.left_out:
            caption += f" It leaves out {count(column.left_out, 'category', 'categories')}."
        return caption
