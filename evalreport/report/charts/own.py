"""A study's own chart as a kind of `Chart`: its Vega-Lite, in the pages' theme."""

import copy
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from evalreport.report.charts.kinds import DATA, INK, MUTED, RULE, Chart
from evalreport.report.charts.vega import CONFIG, Spec
from evalreport.report.text import printable
from evalreport.results.charts import views_of

_PAINTS = ("color", "fill", "stroke")
_LABELS = {"labelColor": INK, "labelFontSize": 12, "labelLimit": 0}
_TITLES = {"titleColor": MUTED, "titleFontSize": 12, "titleFontWeight": "normal", "titleLimit": 0}
_LEGEND = {
    "aria": False,
    "orient": "bottom",
    "symbolDirection": "vertical",
    "symbolLimit": 0,
    "symbolBaseFillColor": MUTED,
    "symbolBaseStrokeColor": MUTED,
}
_AXIS: Any = CONFIG["axis"]
# Left to itself, Vega-Lite thins crowded numbers and times, and keeps every name.
_AXIS = {key: value for key, value in _AXIS.items() if key != "labelOverlap"}
_THEME: Spec = {
    "font": CONFIG["font"],
    "view": {"stroke": None, "continuousWidth": 440, "continuousHeight": 260, "step": 24},
    "mark": {"color": DATA},
    "rule": {"color": MUTED},
    "text": {"fontSize": 12, "color": INK},
    "title": {"color": INK, "subtitleColor": MUTED, "fontSize": 13, "anchor": "start"},
    "axis": _AXIS | _TITLES | {"domainColor": RULE, "tickColor": RULE},
    "legend": _LABELS | _TITLES | _LEGEND,
    "header": _LABELS | _TITLES,
}


class SpecChart(Chart):
    """A chart that is given as Vega-Lite, in JSON."""

    spec: str


def themed(spec: Spec, models: Mapping[str, str], others: Sequence[str]) -> SpecChart:
    """A published chart in the pages' theme, under any `config` of its own.

    `models` has each model's colour by its name and by its title. Other categories take `others`.
    """
    config = copy.deepcopy(_THEME) | {"range": {"category": others}}
    for key, value in spec.get("config", {}).items():
        is_table = isinstance(value, dict) and key in config
        config[key] = config[key] | value if is_table else value
    spec = with_model_colours(spec, models) | {"config": config | {"background": None}}
    spec.pop("background", None)
    return SpecChart(json.dumps(_for_page(spec), separators=(",", ":")))


def with_model_colours(spec: Spec, models: Mapping[str, str]) -> Spec:
    """A copy in which fields of models have the models' colours, unless they have a scale."""
    spec = copy.deepcopy(spec)
    if "category" in spec.get("config", {}).get("range", {}):
        return spec
    for paint in _PAINTS:
        scaled = [
            (channel, {row[channel["field"]] for row in rows if not _is_lines(row, channel)})
            for view, rows, _ in views_of(spec)
            for channel in fields_of(view["encoding"].get(paint))
            if channel.get("scale", {}) is not None
        ]
        of_models = [
            (channel, values)
            for channel, values in scaled
            if values <= models.keys() and not channel.get("scale")
        ]
        # Views share a scale by default, and then one that lists the models would lose the rest.
        if len(of_models) < len(scaled) and f'"{paint}": "independent"' not in json.dumps(spec):
            continue
        drawn = [name for name in models if any(name in values for _, values in of_models)]
        for channel, _ in of_models if drawn else ():
            order = channel.get("sort")
            first = [name for name in order if name in drawn] if isinstance(order, list) else []
            domain = [*dict.fromkeys([*first, *drawn])]
            channel["scale"] = {"domain": domain, "range": [models[name] for name in domain]}
    return spec


def with_timed_tooltips(spec: Spec) -> Spec:
    """A copy to draw. With no format at all, an ordinal time unit's tooltip is in milliseconds."""
    spec = copy.deepcopy(spec)
    for view, _, _ in views_of(spec):
        for channel in fields_of([*view["encoding"].values()]):
            if "timeUnit" in channel:
                channel.setdefault("format", "")
    return spec


def _is_lines(row: Spec, channel: Spec) -> bool:
    return isinstance(row[channel["field"]], list)


def fields_of(channel: Any) -> Iterator[Spec]:
    """The parts of a channel that read a field: itself, its condition, or the items of a list."""
    if isinstance(channel, list):
        for part in channel:
            yield from fields_of(part)
    elif isinstance(channel, dict):
        if "field" in channel:
            yield channel
        yield from fields_of(channel.get("condition"))


def _for_page(part: Any) -> Any:
    """A chart's part with text that is valid in XML."""
    if isinstance(part, str):
        return printable(part)
    if isinstance(part, list):
        return [*map(_for_page, part)]
    if not isinstance(part, dict):
        return part
    return {printable(key): _for_page(item) for key, item in part.items()}
