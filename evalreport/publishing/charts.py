"""What is published of a study's own chart: a still copy that holds only the values it draws.

Each view gets rows of its own, from `views.py`. No other data, transform or selection is copied, so
a column that is not drawn has no way in.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evalreport.core import limits
from evalreport.core.errors import Refused
from evalreport.publishing.composites import is_summary, spelt_out
from evalreport.publishing.views import Columns, Engine, Spec, values_of
from evalreport.results.charts import COMPOUNDS, VIEW

_NOT_COPIED = {"$schema", "data", "datasets", "transform", "params", "usermeta", "name", "encoding"}
# Within a facet, these transforms work on each of its cells alone.
_GROUPED = {
    *("aggregate", "joinaggregate", "window", "stack", "density"),
    *("loess", "regression", "quantile", "pivot", "impute"),
}
# The pixels that stand for a width or height of "container".
_CONTAINER = {"width": 600, "height": 300}
_ZONED_TIME = re.compile(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::[\d.]+)?)[+-]\d\d:?\d\d(?![\d:])")


def published_chart(spec: Spec, version: str) -> Spec:
    """A Vega-Lite chart with only what it draws. Raises `Refused` if it has no such copy.

    Its times are those of the data only in a process whose time zone is UTC.
    """
    _refuse_addresses(spec)
    spec = _by_the_clock(spec)
    params = [*map(_at_rest, _params(spec))]
    engine = Engine(version, spec.get("datasets", {}), [*{p["name"]: p for p in params}.values()])
    scope = _Scope(engine, Columns(engine), [], {"values": [{}]})
    copy: Spec = _without_selections(scope.copy(spec))
    if not scope.rows:
        raise Refused("it has no rows to draw.")
    _cut_sorts(copy, {c for row in scope.rows for c in row.values() if not isinstance(c, list)})
    expressions = [*values_of("expr", copy)]
    used: list[Spec] = []
    for param in reversed(engine.params):
        name = re.compile(rf"\b{re.escape(param['name'])}\b")
        if "select" not in param and any(map(name.search, expressions)):
            used.insert(0, param)
            expressions.append(param.get("expr", ""))
    return copy | ({"params": used} if used else {})


@dataclass(frozen=True)
class _Scope:
    """What a view inherits from the charts around it.

    `rows` collects every published row. Within a facet, whose columns are `facet`, its views share
    one table, `cells`, in which each row is numbered for its view.
    """

    engine: Engine
    facet: Columns
    rows: list[Spec]
    data: Spec
    transforms: Sequence[Spec] = ()
    encoding: Spec | None = None
    independent: Sequence[str] = ()
    cells: list[Spec] | None = None

    def copy(self, spec: Spec) -> Spec:
        spec = _unrepeated(spec) if "repeat" in spec else spec
        scope = self._entered(spec)
        copy = {key: value for key, value in spec.items() if key not in _NOT_COPIED}
        copy |= {key: size for key, size in _CONTAINER.items() if copy.get(key) == "container"}
        if "mark" in spec:
            return scope._view(copy)
        if "facet" in spec:
            return scope._faceted(copy)
        (kind,) = spec.keys() & COMPOUNDS
        return copy | {kind: [*map(scope.copy, spec[kind])]}

    def _entered(self, spec: Spec) -> "_Scope":
        scope = self
        if "data" in spec:
            data = spec["data"] or {"values": [{}]}
            scope = replace(self, data=data, transforms=(), cells=None, facet=Columns(self.engine))
        transforms = [
            step | {"groupby": [*dict.fromkeys([*step.get("groupby", ()), *scope.facet.groups])]}
            if scope.facet.groups and step.keys() & _GROUPED
            else step
            for step in spec.get("transform", ())
        ]
        scales = spec.get("resolve", {}).get("scale", {})
        return replace(
            scope,
            transforms=[*scope.transforms, *transforms],
            encoding=_inherited(self.encoding or {}, spec.get("encoding", {})),
            independent=[*self.independent, *(c for c in scales if scales[c] == "independent")],
        )

    def _view(self, view: Spec) -> Spec:
        mark = view["mark"] if isinstance(view["mark"], dict) else {"type": view["mark"]}
        encoding = self.encoding or {}
        if mark["type"] in ("image", "geoshape"):
            raise Refused(f"a mark of the type {mark['type']} cannot be published.")
        if is_summary(mark, encoding):
            rest = {key: value for key, value in view.items() if key != "mark"}
            return replace(self, encoding=None).copy(spelt_out(rest, mark, encoding))
        columns = Columns(self.engine, values=dict(self.facet.values))
        channels = columns.encode(encoding, self.facet.groups, self.independent)
        columns.check_expressions([mark, channels])
        if mark["type"] in ("line", "area", "trail"):
            columns.split_paths(channels)
        rows = columns.read({"data": self.data, "transform": self.transforms}, self.facet)
        columns.fill_scales(channels, rows)
        # A view's first row numbers it, and one with no rows matches none.
        number = len(self.rows) if rows else -1
        self.rows.extend(rows)
        if len(self.rows) > limits.CHART_ROWS:
            raise Refused(
                f"it draws more than {limits.CHART_ROWS:,} rows. Aggregate, bin or sample them."
            )
        view = view | {"mark": _oriented(mark, encoding), "encoding": channels}
        if self.cells is None:
            return view | {"data": {"values": rows}}
        self.cells.extend(row | {VIEW: number} for row in rows)
        return view | {"transform": [{"filter": {"field": VIEW, "equal": number}}]}

    def _faceted(self, chart: Spec) -> Spec:
        facet, given = self.facet.nested(), chart["facet"]
        is_wrapped = "field" in given
        channels = facet.encode({"facet": given} if is_wrapped else given, (), ())
        cells = [] if self.cells is None else self.cells
        transforms = [*self.transforms, *facet.transforms]
        inner = replace(self, facet=facet, transforms=transforms, cells=cells).copy(chart["spec"])
        data = {"data": {"values": cells}} if self.cells is None else {}
        return (
            chart | data | {"facet": channels["facet"] if is_wrapped else channels, "spec": inner}
        )


def _inherited(shared: Spec, own: Spec) -> Spec:
    """A layer's channels, with those that it shares with the other layers."""
    merged = shared | own
    for name in shared.keys() & own.keys():
        channel = own[name]
        if isinstance(channel, dict) and isinstance(shared[name], dict):
            if channel.keys() & {"field", "datum", "aggregate"}:
                merged[name] = shared[name] | channel
            elif isinstance(channel.get("condition"), dict) and "field" in channel["condition"]:
                merged[name] = channel | {"condition": shared[name] | channel["condition"]}
    return merged


def _oriented(mark: Spec, encoding: Spec) -> Spec:
    """The mark, with the direction that Vega-Lite would have read from an aggregate along x."""
    x, y = (encoding.get(axis) or {} for axis in "xy")
    is_across = "aggregate" in x and "field" in y and "aggregate" not in y
    if is_across and mark["type"] in ("bar", "area", "line", "trail"):
        return {"orient": "horizontal"} | mark
    return mark


def _unrepeated(chart: Spec) -> Spec:
    """A repeated chart as its copies, side by side or in layers."""
    repeat = chart["repeat"]
    fields = {"repeat": repeat} if isinstance(repeat, list) else repeat
    rest = {key: value for key, value in chart.items() if key not in ("repeat", "spec")}

    def copies(kind: str, specs: list[Spec]) -> list[Spec]:
        if kind not in fields:
            return specs
        return [_filled(spec, {"repeat": kind}, name) for spec in specs for name in fields[kind]]

    inner = chart["spec"]
    if "layer" in fields:
        inner = {"layer": copies("layer", [inner])}
        if len(fields) == 1:
            return rest | inner
    grid = {"columns": len(fields.get("column", [""]))} if "repeat" not in fields else {}
    views = copies("column", copies("row", copies("repeat", [inner])))
    return {"align": "all", **grid, **rest, "concat": views}


def _filled(part: Any, blank: Spec, name: str) -> Any:
    if part == blank:
        return name
    if isinstance(part, dict):
        return {k: item if k == "data" else _filled(item, blank, name) for k, item in part.items()}
    return [_filled(item, blank, name) for item in part] if isinstance(part, list) else part


def _by_the_clock(spec: Spec) -> Spec:
    """A chart whose times read as they do in their own zones, unless it asks for UTC."""
    if "utc" in json.dumps([*values_of("timeUnit", spec), *values_of("type", spec)]):
        return spec
    return dict(json.loads(_ZONED_TIME.sub(r"\1", json.dumps(spec))))


def _cut_sorts(part: Any, drawn: set[Any]) -> None:
    """Cuts each listed order to the `drawn` values, since Altair lists all categories there.

    All views keep the same values, or those that share a scale would disagree on their places.
    """
    if isinstance(part, dict):
        # A time unit's order names months or days, which its rows spell otherwise.
        if isinstance(part.get("sort"), list) and "timeUnit" not in part:
            part["sort"] = [v for v in part["sort"] if not isinstance(v, dict) and v in drawn]
        part = [item for key, item in part.items() if key != "data"]
    for item in part if isinstance(part, list) else ():
        _cut_sorts(item, drawn)


def _refuse_addresses(spec: Spec) -> None:
    if any(values_of("href", spec)) or any(values_of("url", spec)):
        raise Refused(
            "it names an address, and a page fetches and links nothing. Give it a frame as its "
            "data, and no href or image."
        )


def _params(spec: Spec) -> Iterator[Spec]:
    for params in values_of("params", spec):
        # The regression transform has a switch of this name.
        yield from params if isinstance(params, list) else ()


def _at_rest(param: Spec) -> Spec:
    """A parameter as it is before a reader touches the chart, with no control to change it."""
    kept: Spec = {key: param[key] for key in ("name", "value", "expr") if key in param}
    if "select" not in param:
        return kept
    select = param["select"] if isinstance(param["select"], dict) else {"type": param["select"]}
    if "value" not in param:
        return kept | {"select": "point"}
    if select["type"] != "point" or "encodings" in select or "fields" not in select:
        raise Refused(
            "it starts with a selection that a still chart cannot keep. Use selection_point with "
            "fields, or give the selection no value."
        )
    return kept | {"select": {"type": "point", "fields": select["fields"]}}


def _without_selections(part: Any) -> Any:
    """A chart without the scales' domains that follow a selection."""
    if isinstance(part, dict):
        return {
            key: item if key == "data" else _without_selections(item)
            for key, item in part.items()
            if not (key == "domain" and isinstance(item, dict) and "param" in item)
        }
    return [*map(_without_selections, part)] if isinstance(part, list) else part
