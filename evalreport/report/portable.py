"""Our charts in a form of Vega-Lite that can be resized, restyled and set beside others.

On a page a chart has fixed margins, a `config`, and a legend in HTML. Vega-Lite allows none of
these in a part of a compound chart, so here Vega finds the margins, and the legend is a layer.
"""

from collections.abc import Iterator, Sequence

from evalreport.report.charts.drawing import specification
from evalreport.report.charts.kinds import PAPER, Chart
from evalreport.report.charts.vega import Spec, layer, mark, nominal
from evalreport.report.charts.xy import DASHES, SOLID
from evalreport.report.figures import Key
from evalreport.report.text import printable

# The title of the tooltips, by which a table also knows a layer as one of ours.
TIP_TITLE = "Shows"
# The pixels that axes take from a chart which is sized with them.
_AXES = {"width": 60, "height": 40}
_LEGEND_GAP = 18
_SHAPES = {"dot": "circle", "ring": "circle", "square": "square", "tick": "M0,-1V1"}
_DASHES = {"dashed": DASHES["dashed"], "dotted": DASHES["dotted"], "dash": (3, 3)}


def portable(chart: Chart, legend: Sequence[Key]) -> Spec:
    """The chart as layers that carry their own data, with nothing that only a whole chart has."""
    spec = specification(chart)
    is_fitted = spec["autosize"] != "none"
    size = {key: spec[key] - room * is_fitted for key, room in _AXES.items()}
    layers = [
        _restylable(part) | {"data": {"values": spec["datasets"][part["data"]["name"]]}}
        for part in spec["layer"]
        # A tall chart repeats its axis at fixed heights, which a new height would not move.
        if "offset" not in (part["encoding"].get("x", {}).get("axis") or {})
    ]
    layers = [*_resizable(layers, "x", size["width"])]
    layers = [*_resizable(layers, "y", size["height"])]
    portable: Spec = {**size, "layer": layers}
    if not is_fitted:
        portable["view"] = {"stroke": None}
    if legend:
        keys = _legend(legend, 0 if is_fitted else spec["padding"]["right"])
        layers.append(keys)
        # Otherwise, charts side by side would share one legend, with the colours of the first.
        portable["resolve"] = {"scale": dict.fromkeys(keys["encoding"], "independent")}
    return portable


def _restylable(part: Spec) -> Spec:
    """A layer with a tooltip, and with what it needs of the page's `config`."""
    style, encoding = part["mark"], dict(part["encoding"])
    if style["type"] == "text":
        style = {"baseline": "middle"} | style
    if "description" in encoding:
        encoding["tooltip"] = encoding["description"] = encoding["description"] | {
            "title": TIP_TITLE
        }
    for along in ("x", "y"):
        axis = encoding.get(along, {}).get("axis")
        if axis:
            axis = {key: value for key, value in axis.items() if key != "titleLimit"}
            # This expression reads the scale by a name that it loses in a compound chart.
            if "domain(" in axis.get("labelExpr", ""):
                del axis["labelExpr"]
            if axis.get("labels") is False:
                axis["ticks"] = False
            encoding[along] = encoding[along] | {"axis": axis}
    return part | {"mark": style, "encoding": encoding}


def _resizable(layers: Sequence[Spec], along: str, size: float) -> Iterator[Spec]:
    """The layers, with what they place by pixel along x or y made to follow the chart's size."""
    channels = [part["encoding"].get(along, {}) for part in layers]
    has_scale = any(channel.get("scale") for channel in channels)
    if any(channel.get("axis") for channel in channels):
        # With some layers hiding the axis that they share, Vega-Lite would draw none.
        axis = next(channel["axis"] for channel in channels if channel.get("axis"))
        channels = [c | {"axis": axis} if c.get("scale") else c for c in channels]
    far = "width" if along == "x" else "height"
    for part, channel in zip(layers, channels, strict=True):
        encoding = part["encoding"] | ({along: channel} if channel else {})
        if encoding.get(f"{along}2") == {"value": size}:
            encoding[f"{along}2"] = {"value": far}
        if channel.get("scale", {}) is not None:
            yield part | {"encoding": encoding}
        elif not has_scale:
            scale = {"domain": [0, size], "nice": False, "zero": False, "reverse": along == "y"}
            yield part | {"encoding": encoding | {along: channel | {"scale": scale}}}
        else:
            # The one scale is the data's, so labels keep their distance from the nearer edge.
            rows = part["data"]["values"]
            for place in dict.fromkeys(row[channel["field"]] for row in rows):
                edge, offset = (0, place) if place < size / 2 else (far, place - size)
                yield {
                    "data": {"values": [row for row in rows if row[channel["field"]] == place]},
                    "mark": part["mark"] | {f"{along}Offset": offset},
                    "encoding": encoding | {along: {"value": edge}},
                }


def _legend(keys: Sequence[Key], margin: float) -> Spec:
    """A layer that shows nothing but its legend, clear of any labels in the right `margin`."""
    by_label = {printable(key.text): key for key in keys}
    looks = {
        "stroke": [key.colour for key in by_label.values()],
        "fill": [PAPER if key.symbol == "ring" else key.colour for key in by_label.values()],
        "shape": [_SHAPES.get(key.symbol, "stroke") for key in by_label.values()],
        "strokeDash": [_DASHES.get(key.symbol, SOLID) for key in by_label.values()],
    }
    legend: Spec = {"title": None, "labelLimit": 0, "symbolLimit": 0, "symbolOpacity": 1}
    legend |= {"offset": _LEGEND_GAP + margin} if margin else {}
    channels = {
        name: nominal("series", scale={"domain": [*by_label], "range": values}, legend=legend)
        for name, values in looks.items()
    }
    return layer([{"series": label} for label in by_label], mark("point", opacity=0), **channels)
