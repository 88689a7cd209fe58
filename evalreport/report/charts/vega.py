"""The pieces of Vega-Lite that all plots share: sizes, fonts, axes, channels and layers."""

from collections.abc import Mapping, Sequence
from typing import Any

from evalreport.report.charts.kinds import INK, MUTED, RULE
from evalreport.report.text import isolated

# A part of a Vega-Lite specification, as its JSON has it.
Spec = dict[str, Any]
# One mark's values, as Vega-Lite reads them. The keys are ours; users' text goes only into values.
Datum = dict[str, Any]
# Places along an axis, in order, each with its label.
Ticks = Sequence[tuple[float, str]]

# A narrow chart fills a phone's screen unscaled, and half of a desktop page.
NARROW = 360
WIDE = 760

# The stylesheet sets the font. Text is measured in this one, which vl-convert carries.
CONFIG = {
    "font": "Liberation Sans",
    "background": None,
    "view": {"stroke": None},
    "text": {"fontSize": 12, "color": INK, "baseline": "middle"},
    "axis": {
        "aria": False,
        "domain": False,
        "ticks": False,
        "gridColor": RULE,
        "labelColor": MUTED,
        "labelFontSize": 12,
        "labelPadding": 6,
        "labelSeparation": 8,
        "labelOverlap": True,
        # With a limit, each label is measured twice.
        "labelLimit": 0,
        "titleColor": MUTED,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 9,
        "titleLimit": 320,
    },
}
# The style of a reference line.
GUIDE = {"color": MUTED, "strokeDash": [3, 3]}
# The axis's largest value picks one format for all its ticks: an exponent, a suffix, or plain. If
# all values are equal, Vega rounds the only tick's label to an integer, so a fractional value with
# an integer label is formatted again.
_TICK = (
    "!datum.value ? '0'"
    " : {size} < -4 || {size} >= 15 ? format(datum.value, '.3~e')"
    " : {size} >= 5 ? format(datum.value / pow(1000, floor({size} / 3)), ',~f')"
    " + ['', 'k', 'M', 'B', 'T'][floor({size} / 3)]"
    " : datum.value % 1 && indexof(datum.label, '.') < 0 ? format(datum.value, ',.3~r')"
    " : datum.label"
)


def axis(title: str | None, along: str = "x", *, ticks: int = 5, **options: Any) -> Spec:
    size = f"log(max(-domain('{along}')[0], domain('{along}')[1])) / LN10"
    return {"title": title, "tickCount": ticks, "labelExpr": _TICK.format(size=size), **options}


def around(padding: float, **options: Any) -> Spec:
    """A scale that extends `padding` pixels beyond its values, or beyond its `domain`."""
    return {"zero": False, "nice": False, "padding": padding, **options}


def quantitative(field: str, **options: Any) -> Spec:
    return {"field": field, "type": "quantitative", **options}


def nominal(field: str, **options: Any) -> Spec:
    return {"field": field, "type": "nominal", **options}


def until(field: str) -> Spec:
    """The far end of a range, for `x2` or `y2`."""
    return {"field": field}


def pixels(field: str) -> Spec:
    return quantitative(field, scale=None, axis=None)


LEFT, RIGHT, TOP, BOTTOM = pixels("left"), until("right"), pixels("top"), until("bottom")
COLOUR = nominal("colour", scale=None)
TIP = nominal("tip")
# The channels of a dot with its own `fill`, inside a ring of its `colour`.
OUTLINED = {"fill": nominal("fill", scale=None), "stroke": COLOUR}


def mark(kind: str, **style: Any) -> Spec:
    return {"type": kind, **style}


def layer(data: Sequence[Datum], marks: Spec, **encoding: Spec) -> Spec:
    """Marks of one kind. A `description` is their tooltip; without one, they have none."""
    untipped = {} if "description" in encoding else {"aria": False}
    return {"data": {"values": data}, "mark": marks | untipped, "encoding": encoding}


def flattened(*fields: str) -> Spec:
    """A `flatten` transform, for data that hold these fields as lists to keep the spec small."""
    return {"transform": [{"flatten": fields}]}


def ranged(data: Sequence[Datum]) -> list[Datum]:
    """The data that have an interval."""
    return [datum for datum in data if None not in (datum["low"], datum["high"])]


def text(content: str, left: float, top: float) -> Datum:
    """A datum for `words`, placed in pixels."""
    return {"text": content, "left": left, "top": top}


def stacked(lines: Sequence[str], left: float, middle: float, leading: float) -> list[Datum]:
    """Data for `words`: lines one under another, centred on a height."""
    first = middle - leading * (len(lines) - 1) / 2
    return [text(line, left, first + leading * i) for i, line in enumerate(lines)]


def words(data: Sequence[Datum], **style: Any) -> Spec:
    shown = [datum | {"text": isolated(datum["text"])} for datum in data if datum["text"]]
    return layer(shown, mark("text", **style), x=LEFT, y=TOP, text=nominal("text"))


def _layered(layers: Sequence[Spec], **properties: Any) -> Spec:
    """The layers as one chart, with their data deduplicated in its `datasets`."""
    datasets: dict[str, Sequence[Datum]] = {}

    def named(data: Sequence[Datum]) -> Spec:
        equal = (name for name, other in datasets.items() if other == data)
        name = next(equal, f"data-{len(datasets)}")
        datasets[name] = data
        return {"name": name}

    placed = [layer | {"data": named(layer["data"]["values"])} for layer in layers]
    return {**properties, "layer": placed, "datasets": datasets}


def framed(layers: Sequence[Spec], width: float, height: float, **margins: float) -> Spec:
    """A chart with fixed margins. `width` includes the margins, and `height` excludes them."""
    padding = {"left": 0, "right": 0, "top": 0, "bottom": 0, **margins}
    return _layered(
        # An empty layer shows nothing, and takes as long to compile as any other.
        [layer for layer in layers if layer["data"]["values"]],
        width=width - padding["left"] - padding["right"],
        height=height,
        padding=padding,
        autosize="none",
    )


def fitted(
    layers: Sequence[Spec], height: int = 260, ticks: Mapping[str, Ticks] | None = None
) -> Spec:
    """A narrow chart whose plot area Vega sizes to fit inside its axes.

    `ticks` has, by axis, the custom tick labels that charts.js picks from when zooming.
    """
    size = {"type": "fit", "contains": "padding"}
    notes = {"usermeta": {"ticks": ticks}} if ticks else {}
    return _layered(layers, width=NARROW, height=height, padding=3, autosize=size, **notes)
