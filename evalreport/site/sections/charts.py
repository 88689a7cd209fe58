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
from evalreport.results.charts import views_of
from evalreport.results.rounding import decimals, number
from evalreport.results.wording import joined
from evalreport.site.palette import with_variables

KEY, TITLE = "charts", "Charts"
QUESTION = "What else does the study's author show?"
MOST_ROWS_IN_TABLE = 500
_MISSING = "n/a"
# The cells of each row, by their column's heading.
_Rows = list[dict[str, str]]


def of_dataset(view: DatasetView) -> Blocks:
    """The charts, unless the study has several datasets and so shows them on its own page."""
    return of_study(view.study, [view]) if len(view.study.datasets) == 1 else []


def of_study(study: Results, views: Sequence[DatasetView]) -> Blocks:
    for name, chart in study.charts.items():
        if chart.spec is None:
            text = f"“{chart.title}” is missing, since {chart.error}"
            yield Callouts([Callout("Chart failed", text, "failure")])
        else:
            caption = f"{chart.caption} {_void_note(chart.spec, views)}".strip()
            picture = _in_theme(chart.spec, views)
            yield Figure(chart.title, caption, picture, _numbers(chart.spec), key=name)


def _void_note(spec: Spec, views: Sequence[DatasetView]) -> str:
    """A sentence on the void models that a chart names, or "" if it names none."""
    cells = (cell for _, rows, _ in views_of(spec) for row in rows for cell in row.values())
    named = {cell for cell in cells if isinstance(cell, str)}
    void = [
        view.plain_label(name) + (f" on {view.title}" if len(views) > 1 else "")
        for view in views
        for name, model in view.dataset.models.items()
        if model.void and named & {name, view.plain_label(name)}
    ]
    return f"The scores of {joined(void, 'models')} are void." if void else ""


def _in_theme(spec: Spec, views: Sequence[DatasetView]) -> SpecChart:
    """A chart in the pages' theme. Categories that are not models take the colours left over."""
    taken = len(views[0].colours.keys() - {BASELINE})
    others = [f"var(--m{(taken + i) % PALETTE_SIZE})" for i in range(PALETTE_SIZE)]
    return themed(with_variables(spec), model_colours(views), others)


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
    """One table of what the views draw. Layers of the same rows share them; others follow."""
    parts: list[tuple[str, _Rows]] = []
    for place, (view, rows, facets) in enumerate(views_of(spec), 1):
        channels = [*facets, *(f for part in view["encoding"].values() for f in fields_of(part))]
        cells = _cells(channels, rows)
        # A mark that is hidden from screen readers is decoration, such as our own charts' labels.
        if not cells or not view["mark"].get("aria", True):
            continue
        if parts and _are_same_rows(parts[-1][1], cells):
            for row, more in zip(parts[-1][1], cells, strict=True):
                row.update(more)
        else:
            title = view.get("title")
            if not (title and isinstance(title, str)):
                title = f"{place}: {view['mark']['type']}"
            parts.append((title, cells))
    named = [(part, row) for part, cells in parts for row in cells]
    first, notes = named[:MOST_ROWS_IN_TABLE], []
    if len(named) > len(first):
        notes = [f"These are the first {len(first)} of {len(named):,} rows. results.json has all."]
    columns = [TableColumn("Part", [part for part, _ in first])] if len(parts) > 1 else []
    for head in dict.fromkeys(head for _, row in first for head in row):
        texts = [row.get(head, "") for _, row in first]
        has_words = any(text[:1].isalpha() and text != _MISSING for text in texts)
        columns.append(TableColumn(head, texts, prose=has_words and bool(columns)))
    return Table.of(*columns or [TableColumn("Value", [])], notes=notes)


def _are_same_rows(some: _Rows, others: _Rows) -> bool:
    """Whether two views' rows agree, one by one, in shared columns that tell them apart."""
    shared = [head for head in others[0] if head in some[0]]
    keys, other_keys = ([tuple(map(row.get, shared)) for row in rows] for rows in (some, others))
    return keys == other_keys and (len(shared) == len(others[0]) or len({*keys}) == len(keys) > 1)


def _cells(channels: Sequence[Spec], rows: Sequence[Spec]) -> _Rows:
    """A view's rows as text, by each channel's title. Labels come before numbers."""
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
            return _MISSING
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
        return number(value, places if abs(value) >= 10 ** (1 - places) or not value else None)

    return [*map(text, values)]


def _time(text: str, channel: Spec) -> str:
    """A time without the parts that say nothing. With no year in its unit, Vega sets it in 2012."""
    text = text.removesuffix("Z").removesuffix(".000").removesuffix("T00:00:00").replace("T", " ")
    has_year = "year" in str(channel.get("timeUnit", "year"))
    return text if has_year else text.removeprefix("2012-")
