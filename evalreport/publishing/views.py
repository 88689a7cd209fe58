"""Reduces one view of a Vega-Lite chart to the values that its marks show.

Vega runs the view's transforms, bins and aggregates here, so the rows behind them need not be
published. The view that comes back draws the same picture from what is left.
"""

import copy
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from evalreport.core import limits
from evalreport.core.errors import Refused, foreign
from evalreport.results.charts import UNLISTED

Spec = dict[str, Any]

FACETS = ("row", "column", "facet")
# Channels that take their type and title from another.
_SECONDARY = re.compile(r".*(2|Error)")
# The keys that hold a chart's rows, or whatever else its author has attached.
_NOT_DRAWING = ("values", "datasets", "usermeta")
_UNSCALED = ("text", "tooltip", "description")
_STEP_OF_PATH = re.compile(r"""\[["']?(.*?)["']?\]|((?:\\.|[^.\[\\])+)""")
_UNSAFE_IN_NAME = re.compile(r"""[.\[\]\\'"]""")
_READ_BY_EXPRESSION = re.compile(r"""\bdatum\b(?:\.(\w+)|\[["'](.*?)["']\])?""")
# How many bins Vega-Lite makes at most, by channel, if a chart does not say.
_BINS_ALONG_AXIS = 10
_BINS = {
    **dict.fromkeys(("row", "column", "size", "shape", "color", "fill", "stroke"), 6),
    **dict.fromkeys(("opacity", "fillOpacity", "strokeOpacity", "strokeWidth"), 6),
    "strokeDash": 4,
}
# The channels that give each of their values a line or an area of its own.
_SPLITTING = {*_BINS} - {"row", "column", "shape"}
_TIME = "%Y-%m-%dT%H:%M:%S.%L"


@dataclass(frozen=True)
class Engine:
    """Runs Vega on parts of one chart, which has these `datasets` and `params`."""

    version: str
    datasets: Spec
    params: Sequence[Spec]

    def rows(self, source: Spec, dates: Sequence[str], values: Sequence[str]) -> list[list[Any]]:
        """The expressions `values`, for each row that a `source`'s data and transforms give."""
        import vl_convert

        # One row past the limit is enough to refuse the chart.
        capped = [
            {"window": [{"op": "row_number", "as": "_row"}]},
            {"filter": f"datum._row <= {limits.CHART_ROWS + 1}"},
        ]
        named = json.dumps(source)
        spec = {
            "data": source["data"],
            "datasets": {name: rows for name, rows in self.datasets.items() if name in named},
            "params": self.params,
            "transform": [*source["transform"], *capped],
            "mark": {"type": "point", "description": {"expr": f"[{', '.join(values)}]"}},
            # Vega-Lite parses the dates that a view encodes before it runs any transform.
            "encoding": {"detail": [{"field": name, "type": "temporal"} for name in dates]},
        }
        scene = vl_convert.vegalite_to_scenegraph(spec, self.version, allowed_base_urls=[])
        for marks in scene["scenegraph"]["items"][0]["items"]:
            if marks["name"] == "marks":
                return [item["description"] for item in marks["items"]]
        # Vega only logs what an expression raises, and then leaves out the marks.
        raise Refused("one of its transforms or expressions fails on its data.")

    def expression(self, predicate: Spec | str) -> str:
        """A predicate of Vega-Lite as an expression."""
        import vl_convert

        spec = {"params": self.params, "transform": [{"filter": predicate}], "mark": "point"}
        compiled = vl_convert.vegalite_to_vega(spec | {"data": {"values": []}}, self.version)
        steps = (step for data in compiled["data"] for step in data.get("transform", ()))
        return str([step["expr"] for step in steps if step["type"] == "filter"][-1])


@dataclass
class Columns:
    """The columns that a view's channels need, and the transforms that compute them.

    `values` has each column's expression, by its published name. `groups` are the fields that any
    `aggregates` are computed within. `prefix` keeps a facet's working fields apart from its views'.
    """

    engine: Engine
    prefix: str = "_"
    values: dict[str, str] = field(default_factory=dict)
    transforms: list[Spec] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    aggregates: list[Spec] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    # The field behind each column, and each binned channel with an expression of its bins' width.
    _sources: dict[str, str] = field(default_factory=dict)
    _bins: list[tuple[Spec, str]] = field(default_factory=list)
    # Each channel with a scale that a condition applies to some rows only: its name, the whole of
    # it, the branch that has the field, and what that branch groups by.
    _partial: list[tuple[str, Spec, Spec, list[str]]] = field(default_factory=list)

    def nested(self) -> "Columns":
        """The start of a facet's columns, within the facet that has these."""
        lists: Spec = {name: [*getattr(self, name)] for name in ("groups", "dates", "_bins")}
        return Columns(self.engine, f"{self.prefix}f", dict(self.values), **lists)

    def encode(self, encoding: Spec, facets: Sequence[str], independent: Sequence[str]) -> Spec:
        """The channels, rewritten to read the published columns.

        The scales of the `independent` channels are sorted within each of the `facets`.
        """
        rewritten, facets = {}, [*facets]
        for channel in sorted(encoding, key=lambda channel: channel not in FACETS):
            given, start = encoding[channel], len(self.groups)
            rewritten[channel] = self._channel(channel, given)
            own_groups = self.groups[start:]
            if own_groups and (order := _sort_field(given, encoding)):
                within = [*own_groups, *(facets if channel in independent else ())]
                rewritten[channel]["sort"] = self._rank(channel, order, within)
            if channel in FACETS:
                facets += own_groups
        return {channel: rewritten[channel] for channel in encoding}

    def read(self, source: Spec, outer: "Columns") -> list[Spec]:
        """The published rows of a source, with the columns of any facet, `outer`, around it."""
        transforms = [*source["transform"], *self.transforms]
        if self.aggregates:
            groups = [*dict.fromkeys([*outer.groups, *self.groups])]
            transforms.append({"aggregate": self.aggregates, "groupby": groups})
        values, bins = outer.values | self.values, [*outer._bins, *self._bins]
        if not values:
            transforms.append({"aggregate": [{"op": "count", "as": "_rows"}]})
        wanted = [*values.values(), *(width for _, width in bins)]
        dates = [*outer.dates, *self.dates]
        rows = self.engine.rows(source | {"transform": transforms}, dates, wanted)
        records = [dict(zip(values, map(_plain, row), strict=False)) for row in rows]
        for column, name in self._sources.items():
            if records and not any(record[column] for record in records):
                self._require(source, name)
        for place, (channel, _) in enumerate(bins, len(values)):
            for row, record in zip(rows, records, strict=True):
                _widen_bins(channel, record[channel["field"]], row[place])
        return records

    def split_paths(self, encoding: Spec) -> None:
        """Keeps lines apart by a number, where a condition withholds the values that did so."""
        groups = [g for name, _, _, groups in self._partial if name in _SPLITTING for g in groups]
        if groups:
            rank, order = f"{UNLISTED}_path", [{"field": group} for group in groups]
            self.transforms.append({"window": [{"op": "dense_rank", "as": rank}], "sort": order})
            self.groups.append(rank)
            _add_detail(encoding, {"field": self._column(rank, _read(rank)), "type": "nominal"})

    def fill_scales(self, encoding: Spec, rows: Sequence[Spec]) -> None:
        """Gives scales a drawn value for each withheld one, in a column that is not listed.

        Vega would drop a row for its null, or put the null in the legend.
        """
        for name, channel, branch, _ in self._partial:
            column, stand_in = branch["field"], f"{UNLISTED}_{name}"
            drawn = next((row[column] for row in rows if row[column] is not None), None)
            if drawn is None:
                is_otherwise = branch is channel
                encoding[name] = {
                    k: channel[k] for k in channel if (k == "condition") == is_otherwise
                }
                continue
            tests = channel["condition"]
            tests = tests if isinstance(tests, list) else [tests]
            holds = [_READ_BY_EXPRESSION.findall(test["test"])[0][1] for test in tests]
            for row in rows:
                applies = any(row[test] for test in holds) != (branch is channel)
                row[stand_in] = row[column] if applies else drawn
            # Tooltips and the table read the true column.
            title, legend = branch.pop("title", column), branch.get("legend", {})
            listed = {
                key: branch[key] for key in ("field", "type", "bin", "timeUnit") if key in branch
            }
            _add_detail(encoding, listed | {"title": title})
            branch.update(
                field=stand_in, legend=legend if legend is None else {"title": title} | legend
            )

    def _require(self, source: Spec, name: str) -> None:
        """Refuses a field that no row has, as after a typo. Vega would draw it as nothing or 0."""
        if not any(row[0] for row in self.engine.rows(source, [], [f"isDefined({_read(name)})"])):
            raise Refused(f'it draws the field "{foreign(name)}", which its data does not have.')

    def _channel(self, channel: str, given: Any) -> Any:
        if isinstance(given, list):
            return [self._channel(channel, part) for part in given]
        if not isinstance(given, dict):
            return given
        made, branches, unmet = copy.deepcopy(given), [], list[str]()
        conditions = made.get("condition", [])
        for condition in conditions if isinstance(conditions, list) else [conditions]:
            selection = {key: condition.pop(key) for key in ("param", "empty") if key in condition}
            holds = f"!!({self.engine.expression(condition.get('test', selection))})"
            condition["test"] = _read(self._column("_condition", holds))
            branches.append((condition, [*unmet, holds]))
            unmet.append(f"!{holds}")
        for branch, tests in [*branches, (made, unmet)]:
            start = len(self.groups)
            if "aggregate" in branch:
                title, value = self._aggregate(branch)
            elif "field" in branch:
                title, value = self._field(branch, _BINS.get(channel, _BINS_ALONG_AXIS))
            else:
                continue
            self._name(
                branch, title, f"{' && '.join(tests)} ? ({value}) : null" if tests else value
            )
            if tests and channel not in _UNSCALED:
                self._partial.append((channel, made, branch, self.groups[start:]))
        if _SECONDARY.fullmatch(channel) and "field" in made:
            made.pop("type", None)
        return made

    def _aggregate(self, channel: Spec) -> tuple[str, str]:
        """Rewrites a channel with an aggregate. Returns its title and its value's expression."""
        operation, name = channel.pop("aggregate"), channel.get("field", "")
        # These are Vega-Lite's own names, by which a condition may read an aggregate.
        if isinstance(operation, dict):
            ((operation, by),) = operation.items()
            working, title = f"{operation}_{_flat(by)}", f"{name} for {operation[3:]} {by}"
            value = _read(working) + _read(name).removeprefix("datum")
            aggregate = {"op": operation, "field": by}
        elif operation == "count":
            working, title, value = "__count", "Count of Records", "datum.__count"
            aggregate = {"op": operation}
        else:
            working, title = f"{operation}_{_flat(name)}", f"{operation.capitalize()} of {name}"
            value, aggregate = _read(working), {"op": operation, "field": name}
        # The axis keeps a title of its own, and the table still says which aggregate this is.
        if (channel.get("axis") or {}).get("title"):
            channel.setdefault("title", title)
        if aggregate | {"as": working} not in self.aggregates:
            self.aggregates.append(aggregate | {"as": working})
        if channel.setdefault("type", "quantitative") == "temporal" or "timeUnit" in channel:
            self.dates.append(name)
            value = _as_date(value, channel)
        return title, value

    def _field(self, channel: Spec, most_bins: int) -> tuple[str, str]:
        """Rewrites a channel with no aggregate. Its bin or time unit stays, on values cut to it."""
        name, unit = channel["field"], channel.get("timeUnit")
        binning = {} if channel.get("bin") is True else channel.get("bin")
        working, end = (f"{self.prefix}{len(self.transforms)}{part}" for part in ("", "_end"))
        title, groups, value = ".".join(_path(name)), [name], _read(name)
        if isinstance(binning, dict) and not binning.get("binned"):
            binning = binning if "step" in binning else {"maxbins": most_bins} | binning
            self.transforms.append({"bin": binning, "field": name, "as": [working, end]})
            groups, value = [working, end], f"(datum.{working} + datum.{end}) / 2"
            value = f"isValid(datum.{working}) ? {value} : null"
            kept = {"extent": binning["extent"]} if "extent" in binning else {}
            channel["bin"] = kept | {"nice": False}
            self._bins.append((channel, f"datum.{end} - datum.{working}"))
        elif unit:
            self.transforms.append({"timeUnit": unit, "field": name, "as": working})
            groups, value = [working], _as_date(f"datum.{working}", channel)
        elif channel.get("type") == "temporal":
            self.dates.append(name)
            value = _as_date(value, channel)
        self.groups += groups
        return title, value

    def _name(self, channel: Spec, title: str, value: str) -> None:
        """Names a column for its title, so that layers merge their axes' titles as they did."""
        column = self._column(_UNSAFE_IN_NAME.sub("_", title), value)
        if "field" in channel:
            self._sources[column] = channel["field"]
        channel["field"] = column
        if channel["field"] != title:
            channel.setdefault("title", title)

    def _column(self, name: str, value: str) -> str:
        while self.values.setdefault(name, value) != value:
            name += "_"
        return name

    def _rank(self, channel: str, order: Spec, within: Sequence[str]) -> Spec:
        """A sort by the rank of another field, whose own values then need not be published."""
        key, rank = f"{self.prefix}{channel}_key", f"{self.prefix}{channel}_rank"
        measure = {"op": order.get("op", "min"), "as": key}
        measure |= {"field": order["field"]} if "field" in order else {}
        self.transforms += [
            {"joinaggregate": [measure], "groupby": within},
            {"window": [{"op": "dense_rank", "as": rank}], "sort": [{"field": key}]},
        ]
        self.groups.append(rank)
        name = self._column(rank, _read(rank))
        return {"field": name, "op": "min", "order": order.get("order") or "ascending"}

    def check_expressions(self, part: Any) -> None:
        """Refuses a mark's or value's expression that reads a field which no channel draws."""
        # Those of axes and legends are not evaluated for each mark.
        for expression in values_of("expr", part, outside=("axis", "legend", "header")):
            for match in _READ_BY_EXPRESSION.finditer(expression):
                name = match[1] or match[2] or "datum"
                if self.values.get(name) != _read(name):
                    raise Refused(
                        f'an expression of its mark reads "{foreign(name)}", which no channel '
                        "draws. Compute the value with transform_calculate, and encode that."
                    )


def _add_detail(encoding: Spec, channel: Spec) -> None:
    details = encoding.get("detail") or []
    encoding["detail"] = [*(details if isinstance(details, list) else [details]), channel]


def values_of(key: str, part: Any, outside: Sequence[str] = _NOT_DRAWING) -> Iterator[Any]:
    """The values of a key at any depth of a chart, but for those under the keys `outside`."""
    if isinstance(part, list):
        for item in part:
            yield from values_of(key, item, outside)
    elif isinstance(part, dict):
        for name, item in part.items():
            if name == key:
                yield item
            elif name not in outside:
                yield from values_of(key, item, outside)


def _sort_field(channel: Any, encoding: Spec) -> Spec | None:
    """What a channel is sorted by, if the published rows would not hold it."""
    order = channel.get("sort") if isinstance(channel, dict) else None
    if isinstance(order, str) and order not in ("ascending", "descending"):
        direction = "descending" if order.startswith("-") else "ascending"
        order = {"encoding": order.lstrip("-"), "order": direction}
    if not isinstance(order, dict):
        return None
    if "encoding" in order:
        other = encoding.get(order["encoding"]) or {}
        if not isinstance(other.get("aggregate"), str):
            return None
        by = {"field": other["field"]} if "field" in other else {}
        return by | {"op": other["aggregate"], "order": order.get("order")}
    return order if order.keys() & {"field", "op"} else None


def _widen_bins(channel: Spec, middle: float | None, width: float | None) -> None:
    """Fixes a channel's bins so that they hold this one, since Vega would choose them anew."""
    if middle is not None and width:
        step = channel["bin"]["step"] = float(f"{width:.9g}")
        low, high = (float(f"{middle + side * step / 2:.14g}") for side in (-1, 1))
        extent = channel["bin"].get("extent", (low, high))
        channel["bin"]["extent"] = [min(low, extent[0]), max(high, extent[1])]


def _plain(value: Any) -> Any:
    """A cell, which must be a number, a text or lines of text: a record could hold anything."""
    parts = value if isinstance(value, list) else [value]
    if any(isinstance(part, dict | list) for part in parts):
        raise Refused("it draws a field that holds whole records. Encode one of their fields.")
    return value


def _as_date(value: str, channel: Spec) -> str:
    """An expression of a time as text, in the zone of the channel's unit or scale."""
    is_utc = "utc" in json.dumps(
        [channel.get("timeUnit"), (channel.get("scale") or {}).get("type")]
    )
    written = f"utcFormat(toDate({value}), '{_TIME}Z')"
    if not is_utc:
        written = f"timeFormat(toDate({value}), '{_TIME}')"
    return f"isValid({value}) ? {written} : null"


def _path(name: str) -> list[str]:
    """The keys that a field's name stands for: a dot or brackets reach into a record."""
    steps = (match[1] or match[2] or "" for match in _STEP_OF_PATH.finditer(name))
    return [re.sub(r"\\(.)", r"\1", step) for step in steps]


def _flat(name: str) -> str:
    return _UNSAFE_IN_NAME.sub("_", "_".join(_path(name)))


def _read(name: str) -> str:
    """The expression that reads a field of a row. Vega-Lite may have flattened a nested one."""
    path = _path(name)
    nested = "datum" + "".join(f"[{json.dumps(step)}]" for step in path)
    flattened = f"datum[{json.dumps('.'.join(path))}]"
    return nested if len(path) == 1 else f"(isDefined({flattened}) ? {flattened} : {nested})"
