"""The numbers that a study's own chart draws, as a table in the chart's units and formats."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from evalreport.report.charts.own import fields_of
from evalreport.report.charts.vega import Spec
from evalreport.report.figures import Table, TableColumn
from evalreport.report.portable import TIP_TITLE
from evalreport.results.charts import UNLISTED, views_of
from evalreport.results.rounding import MINUS, MOST_PLACES, decimals, number, rounded

MOST_ROWS_IN_TABLE = 500
_MISSING = "n/a"
# Values that agree in this many figures differ only by the noise of floating point.
_FIGURES = 12
# The parts of Vega-Lite's time units, in the order in which they are written.
_TIME_PARTS = {
    **{"day": "%a", "dayofyear": "%j", "week": "W%U", "date": "%-d", "quarter": "Q%q"},
    **{"month": "%b", "year": "%Y", "hours": "%H:00", "minutes": ":%M", "seconds": ":%S"},
    "milliseconds": ".%L",
}
_TIME_PART = re.compile("|".join(sorted(_TIME_PARTS, key=len, reverse=True)))
# The cells of each row, by their column's heading.
_Rows = list[dict[str, str]]


def table_of(spec: Spec) -> Table:
    """One table of what the views draw. Layers of the same rows share them; others follow."""
    parts: list[tuple[Spec, _Rows]] = []
    for view, rows, facets in views_of(spec):
        cells = _cells([*facets, *_listed(view["encoding"])], rows)
        # A mark that is hidden from screen readers is decoration, such as our own charts' labels.
        if not cells or not view["mark"].get("aria", True):
            continue
        if _is_ours(view["encoding"]):
            cells = [*{tuple(row.values()): row for row in cells}.values()]
        if parts and _are_same_rows(parts[-1][1], cells):
            parts[-1][1][:] = [
                row | more | row for row, more in zip(parts[-1][1], cells, strict=True)
            ]
        else:
            parts.append((view, cells))
    names = _names([view for view, _ in parts])
    named = [(name, row) for name, (_, cells) in zip(names, parts, strict=True) for row in cells]
    first, notes = named[:MOST_ROWS_IN_TABLE], []
    if len(named) > len(first):
        notes = [f"These are the first {len(first)} of {len(named):,} rows. results.json has all."]
    columns = [TableColumn("Part", [part for part, _ in first])] if len(parts) > 1 else []
    for head in dict.fromkeys(head for _, row in first for head in row):
        texts = [row.get(head, "") for _, row in first]
        has_words = any(text[:1].isalpha() and text != _MISSING for text in texts)
        columns.append(TableColumn(head, texts, prose=has_words and bool(columns)))
    return Table.of(*columns or [TableColumn("Value", [])], notes=notes)


def _names(views: Sequence[Spec]) -> list[str]:
    """Each view's title, or else its kind of mark, with a number where several have the same."""
    names = []
    for view in views:
        title = view.get("title")
        lines = [title.get("text"), title.get("subtitle")] if isinstance(title, dict) else [title]
        name = ", ".join(_plain(line) for line in lines if line and not isinstance(line, dict))
        names.append(name or view["mark"]["type"].capitalize())
    return [
        f"{name} ({names[: place + 1].count(name)})" if names.count(name) > 1 else name
        for place, name in enumerate(names)
    ]


def _is_ours(encoding: Spec) -> bool:
    return (encoding.get("description") or {}).get("title") == TIP_TITLE


def _listed(encoding: Spec) -> Iterator[Spec]:
    """The channels of a view that hold values, and not colours or pixels."""
    for name, part in encoding.items():
        for channel in fields_of(part):
            # The far end of a range is on the scale of its near end.
            near = encoding.get(name[0]) or {} if name in ("x2", "y2") else channel
            axis = near.get("axis") or {}
            # In our own charts, an axis that computes its labels is not in the units of its title.
            is_plain = name == "description" or (name in ("x", "y") and axis.get("title"))
            if _is_ours(encoding) and (not is_plain or "labelExpr" in axis):
                continue
            if near.get("scale", {}) is not None and not channel["field"].startswith(UNLISTED):
                shared = {key: near[key] for key in ("type", "timeUnit", "stack") if key in near}
                yield shared | {"axis": {"format": axis.get("format")}} | channel


def _are_same_rows(some: _Rows, others: _Rows) -> bool:
    """Whether two views' rows agree, one by one, in shared columns that tell them apart."""
    shared = [head for head in others[0] if head in some[0]]
    keys, other_keys = (
        [tuple(getattr(row[head], "value", row[head]) for head in shared) for row in rows]
        for rows in (some, others)
    )
    return keys == other_keys and (len(shared) == len(others[0]) or len({*keys}) == len(keys) > 1)


def _cells(channels: Sequence[Spec], rows: Sequence[Spec]) -> _Rows:
    """A view's rows as text, by each channel's title. Labels come before numbers."""
    by_field: dict[str, Spec] = {}
    for channel in channels:
        first = by_field.setdefault(channel["field"], channel)
        if "format" in channel:
            by_field[channel["field"]] = {"format": channel["format"]} | first
    columns: dict[str, list[str]] = {}
    for field, channel in sorted(by_field.items(), key=lambda item: _is_measure(item[1])):
        title = channel.get("title") or (channel.get("axis") or {}).get("title")
        head = title if isinstance(title, str) and title not in columns else field
        columns[head] = _texts(channel, [row[field] for row in rows])
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _is_measure(channel: Spec) -> bool:
    return channel.get("type", "quantitative") == "quantitative" and not channel.get("bin")


def _format(channel: Spec) -> str:
    """A channel's format, in d3's notation. The axis of a normalised stack shows other values."""
    guides = () if channel.get("stack") == "normalize" else ("axis", "legend", "header")
    formats = (part.get("format") for part in (channel, *map(channel.get, guides)) if part)
    return next((form for form in formats if isinstance(form, str)), "")


def _texts(channel: Spec, values: Sequence[Any]) -> list[str]:
    if channel.get("type") == "temporal" or "timeUnit" in channel:
        texts: dict[Any, str] = _times(channel, {v for v in values if isinstance(v, str)})
    else:
        texts = _numbers(channel, {v for v in values if type(v) in (int, float)})
    return [
        _plain(value) if isinstance(value, list | bool) or value not in texts else texts[value]
        for value in values
    ]


def _plain(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(str, value))
    return _MISSING if value is None else str(value)


def _numbers(channel: Spec, values: set[float]) -> dict[float, str]:
    """Each number's text, with the fewest digits that its format allows and that set it apart."""
    form = _format(channel)
    factor, unit = (
        (100, "{}%") if form.endswith(("%", "p")) else (1, "${}" if "$" in form else "{}")
    )

    def exact(value: float) -> str:
        return f"{value * factor:.{_FIGURES}g}"

    bins = channel["bin"] if isinstance(channel.get("bin"), dict) else {}
    if "step" in bins and not bins.get("binned"):
        half = bins["step"] / 2
        return {
            v: " to ".join(unit.format(exact(round(end, 12))) for end in (v - half, v + half))
            for v in values
        }
    if not _is_measure(channel):
        return {v: unit.format(exact(v) if v % 1 else int(v * factor)) for v in values}
    sizes = [abs(size) for size in map(float, map(exact, values)) if size % 1]
    places = max(decimals(max(sizes)), 0) + 1 if sizes else 0
    # An axis's precision is meant for its ticks, and only a label's or tooltip's for the values.
    if asked := re.search(r"\.(\d+)~?[f%]$", str(channel.get("format"))):
        places = min(int(asked[1]), MOST_PLACES)
    apart = len({v if v % 1 == 0 else float(exact(v)) / factor for v in values})
    for more in range(_FIGURES + 2):
        texts = {v: _number(v * factor, places, more) for v in values}
        if len({*texts.values()}) >= apart:
            break
    return {
        v: rounded(unit.format(text).replace(f"${MINUS}", f"{MINUS}$"), v)
        for v, text in texts.items()
    }


def _number(value: float, places: int, more: int) -> str:
    # A small value beside large ones keeps its own figures.
    if 0 < abs(value) < 10 ** (1 - places) and (places or value % 1):
        places = max(places, decimals(value))
    places += more
    if places > MOST_PLACES or abs(value) >= 1e12:
        return f"{value:.{3 + more}g}".replace("-", MINUS)
    # A whole number of four figures may be a year.
    return number(value, places).replace(",", "" if not places and abs(value) < 10_000 else ",")


def _times(channel: Spec, values: set[str]) -> dict[str, str]:
    """Each time's text: in the chart's format, or else by its unit, or else in full."""
    unit = channel.get("timeUnit", "")
    parts = _TIME_PART.findall(unit.get("unit", "") if isinstance(unit, dict) else unit)
    by_unit = " ".join(form for part, form in _TIME_PARTS.items() if part in parts)
    by_unit = re.sub(r"(:00)? (?=[:.])", "", by_unit)
    for form in filter(None, [_format(channel), by_unit]):
        with suppress(ValueError):
            texts = {value: _time(datetime.fromisoformat(value), form) for value in values}
            if len({*texts.values()}) == len(values):
                return texts
    short = (value.removesuffix("Z").removesuffix(".000") for value in values)
    return {
        value: text.removesuffix("T00:00:00").replace("T", " ")
        for value, text in zip(values, short, strict=True)
    }


def _time(time: datetime, form: str) -> str:
    """A time in a format of d3, which has a few codes that `strftime` lacks."""
    own = {"%q": (time.month + 2) // 3, "%L": f"{time.microsecond // 1000:03}", "%-d": time.day}
    return time.strftime(re.sub("%-?.", lambda code: str(own.get(code[0], code[0])), form))
