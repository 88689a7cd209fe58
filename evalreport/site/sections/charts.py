"""The section of a study's own charts, each with the numbers that it draws."""

from collections.abc import Sequence
from typing import Any

from evalreport.report.blocks import Blocks, Callout, Callouts
from evalreport.report.charts.own import SpecChart, fields_of, themed
from evalreport.report.charts.vega import Spec
from evalreport.report.figures import Figure, Table, TableColumn
from evalreport.report.view import PALETTE_SIZE, DatasetView
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.results.charts import OwnChart, views_of
from evalreport.results.rounding import decimals, number
from evalreport.site.palette import with_variables

KEY, TITLE = "charts", "Charts"
QUESTION = "What else does the study's author show?"
MOST_ROWS_IN_TABLE = 500


def of_dataset(view: DatasetView) -> Blocks:
    """The charts, unless the study has several datasets and so shows them on its own page."""
    return of_study(view.study, [view]) if len(view.study.datasets) == 1 else []


def of_study(study: Results, views: Sequence[DatasetView]) -> Blocks:
    for name, chart in study.charts.items():
        if chart.spec is None:
            text = f"“{chart.title}” is missing, since {chart.error}"
            yield Callouts([Callout("Chart failed", text, "failure")])
        else:
            yield Figure(
                chart.title, chart.caption, drawn(chart, views), _numbers(chart.spec), key=name
            )


def drawn(chart: OwnChart, views: Sequence[DatasetView]) -> SpecChart:
    """A chart in the pages' theme. Categories that are not models take the colours left over."""
    taken = len(views[0].colours.keys() - {BASELINE})
    others = [f"var(--m{(taken + i) % PALETTE_SIZE})" for i in range(PALETTE_SIZE)]
    return themed(with_variables(chart.spec), model_colours(views), others)


def model_colours(views: Sequence[DatasetView]) -> dict[str, str]:
    """Each model's colour, by its name and by its title, in the leaderboard's order."""
    models = [(view, model) for view in views for model in view.leaderboard]
    by_title = {
        label: view.colours[model]
        for view, model in models
        for label in (view.plain_label(model), view.label(model))
    }
    return by_title | {model: view.colours[model] for view, model in models}


def _numbers(spec: Spec) -> Table:
    """One table of every view's rows, but for a view whose rows another includes."""
    tables = []
    for place, (view, rows, facets) in enumerate(views_of(spec), 1):
        channels = [*facets, *(f for part in view["encoding"].values() for f in fields_of(part))]
        cells = [row for row in _cells(channels, rows) if row]
        # A mark that is hidden from screen readers is decoration, such as our own charts' labels.
        if cells and view["mark"].get("aria", True):
            title = view.get("title")
            part = title if title and isinstance(title, str) else f"{place}: {view['mark']['type']}"
            tables.append((part, cells))
    parts: list[str] = []
    kept: list[dict[str, str]] = []
    for part, cells in sorted(tables, key=lambda table: -len(table[1][0])):
        shown = {tuple(map(row.get, cells[0])) for row in kept}
        if any(tuple(row.values()) not in shown for row in cells):
            kept += cells
            parts += [part] * len(cells)
    heads = [*dict.fromkeys(head for row in kept for head in row)] or ["Value"]
    first, notes = kept[:MOST_ROWS_IN_TABLE], []
    if len(kept) > len(first):
        notes = [f"These are the first {len(first)} of {len(kept):,} rows. results.json has all."]
    columns = [TableColumn(head, [row.get(head, "") for row in first]) for head in heads]
    of_part = TableColumn("Part", parts[: len(first)]) if len({*parts}) > 1 else None
    return Table.of(of_part, *columns, notes=notes)


def _cells(channels: Sequence[Spec], rows: Sequence[Spec]) -> list[dict[str, str]]:
    """A view's rows as text, by each channel's title. What labels a row comes before its numbers."""
    by_field: dict[str, Spec] = {}
    for channel in channels:
        # A field with no scale holds colours or pixels, and so does one with a hidden, fixed axis.
        scale = channel.get("scale", {})
        if scale is not None and not (scale.get("reverse") and channel.get("axis", {}) is None):
            by_field.setdefault(channel["field"], channel)
    columns: dict[str, list[str]] = {}
    for field, channel in sorted(by_field.items(), key=lambda item: _is_measure(item[1])):
        title = channel.get("title") or (channel.get("axis") or {}).get("title")
        head = title if isinstance(title, str) and title not in columns else field
        columns[head] = _texts(channel, [row[field] for row in rows])
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _is_measure(channel: Spec) -> bool:
    return channel.get("type", "quantitative") == "quantitative" and not channel.get("bin")


def _texts(channel: Spec, values: Sequence[Any]) -> list[str]:
    sizes = [abs(value) for value in values if isinstance(value, float) and value % 1]
    places = decimals(max(sizes)) + 1 if sizes else 0
    step = channel["bin"].get("step") if isinstance(channel.get("bin"), dict) else None

    def text(value: Any) -> str:
        if value is None:
            return "n/a"
        if isinstance(value, list):
            return " ".join(map(str, value))
        if isinstance(value, bool | str):
            is_time = channel.get("type") == "temporal" or "timeUnit" in channel
            return _time(str(value), channel) if is_time else str(value)
        if step and not channel["bin"].get("binned"):
            return f"{round(value - step / 2, 12):.12g} to {round(value + step / 2, 12):.12g}"
        if not _is_measure(channel) or (not places and abs(value) < 10_000):
            return f"{value:.12g}"
        # A small value beside large ones keeps its own figures.
        return number(value, places if abs(value) >= 10**-places or not value else None)

    return [*map(text, values)]


def _time(text: str, channel: Spec) -> str:
    """A time without the parts that say nothing. With no year in its unit, Vega sets it in 2012."""
    text = text.removesuffix("Z").removesuffix(".000").removesuffix("T00:00:00").replace("T", " ")
    has_year = "year" in str(channel.get("timeUnit", "year"))
    return text if has_year else text.removeprefix("2012-")
