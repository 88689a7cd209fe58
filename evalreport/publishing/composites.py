"""Vega-Lite's marks that summarise rows by themselves, written as plain marks with aggregates.

Only in that form can their summaries be published without the rows.
"""

from evalreport.core.errors import Refused
from evalreport.publishing.views import FACETS, Spec

_ENDS = {"ci": ("ci0", "ci1"), "iqr": ("q1", "q3")}
_BOX_WIDTH, _WHISKER_REACH = 14, 1.5


def is_summary(mark: Spec, encoding: Spec) -> bool:
    """Whether a mark computes its own summary. An error bar may be given its ends instead."""
    has_ends = encoding.keys() & {"x2", "y2", "xError", "yError"}
    return mark["type"] == "boxplot" or (mark["type"] in ("errorbar", "errorband") and not has_ends)


def spelt_out(view: Spec, mark: Spec, encoding: Spec) -> Spec:
    """A view with a summarising mark, as views that aggregate. `view` has its other properties."""
    along = _summarised_axis(mark, encoding)
    # The axis keeps the field's title, and each summary is left to have its own.
    measure = dict(encoding[along])
    title = measure.pop("title", measure["field"])
    if measure.get("axis", {}) is not None:
        measure["axis"] = {"title": title} | measure.get("axis", {})
    if mark["type"] == "boxplot":
        return _box_plot(view, mark, encoding, along, measure)
    extent = mark.get("extent", "iqr" if mark.get("center") == "median" else "stderr")
    first, second = _ENDS.get(extent, (mark.get("center", "mean"), extent))
    ends = {
        along: measure | {"aggregate": first},
        along + ("2" if extent in _ENDS else "Error"): {
            "field": measure["field"],
            "aggregate": second,
        },
    }
    plain = {key: value for key, value in mark.items() if key not in ("extent", "center")}
    return view | {"mark": plain, "encoding": encoding | ends}


def _summarised_axis(mark: Spec, encoding: Spec) -> str:
    measures = [
        axis
        for axis in ("xy" if mark.get("orient") == "horizontal" else "yx")
        if (channel := encoding.get(axis, {})).get("type") in ("quantitative", "temporal")
        and "field" in channel
        and not channel.get("bin")
    ]
    if not measures:
        raise Refused(f"its {mark['type']} has no quantitative field along x or y.")
    return measures[0]


def _box_plot(view: Spec, mark: Spec, encoding: Spec, along: str, measure: Spec) -> Spec:
    """Whiskers, box, median and outliers as layers, inside any facet that the channels make."""
    facets = {name: encoding[name] for name in FACETS if name in encoding}
    shared = {n: c for n, c in encoding.items() if n not in (*FACETS, along, "tooltip", "size")}
    grouped = [c for c in shared.values() if isinstance(c, dict) and "field" in c]
    if any(channel.get("bin") or channel.get("timeUnit") for channel in grouped):
        raise Refused("its box plot is grouped by a bin or time unit. Make that a column first.")
    field, reach = measure["field"], mark.get("extent", _WHISKER_REACH)
    quartiles = [{"op": op, "field": field, "as": f"_{op}"} for op in ("q1", "q3")]
    fences = [
        {"joinaggregate": quartiles, "groupby": [channel["field"] for channel in grouped]},
        {"window": [{"op": "first_value", "field": field, "as": "_value"}], "frame": [0, 0]},
    ]
    distance = "max(datum._q1 - datum._value, datum._value - datum._q3)"
    beyond = "false" if reach == "min-max" else f"{distance} > {reach} * (datum._q3 - datum._q1)"
    size = mark.get("size", _BOX_WIDTH)
    look: Spec = {key: mark[key] for key in ("color", "opacity") if key in mark}
    lengthwise = "vertical" if along == "y" else "horizontal"
    crosswise = "horizontal" if along == "y" else "vertical"

    def whisker(end: str, quartile: str) -> Spec:
        box = {"field": f"_{quartile}", "aggregate": end, "title": f"{quartile.upper()} of {field}"}
        return {along: measure | {"aggregate": end, "title": "End of whisker"}, f"{along}2": box}

    def part(style: Spec, channels: Spec, where: str = "") -> Spec:
        transforms = [*fences, {"filter": f"isValid(datum._value) && {where}"}] if where else []
        return {"mark": style, "encoding": shared | channels, "transform": transforms}

    groups = [{"field": channel["field"], "type": "nominal"} for channel in grouped]
    median = {
        along: measure | {"aggregate": "median"},
        "color": {"value": "white"},
        "detail": groups,
    }
    box = {along: measure | {"aggregate": "q1"}, f"{along}2": {"field": field, "aggregate": "q3"}}
    layers = [
        part({"type": "rule"}, whisker("min", "q1"), f"!({beyond})"),
        part({"type": "rule"}, whisker("max", "q3"), f"!({beyond})"),
        part({"type": "bar", "size": size, "orient": lengthwise, **look}, box),
        part({"type": "tick", "size": size, "orient": crosswise, "opacity": 1}, median),
    ]
    if mark.get("outliers", True):
        layers.append(part({"type": "point", **look}, {along: measure}, beyond))
    if not facets:
        return view | {"layer": layers}
    sizes = {key: view[key] for key in ("width", "height", "view") if key in view}
    outer = {key: value for key, value in view.items() if key not in sizes}
    wrapped = dict(facets.get("facet", {}))
    columns = {"columns": wrapped.pop("columns")} if "columns" in wrapped else {}
    return outer | columns | {"facet": wrapped or facets, "spec": sizes | {"layer": layers}}
