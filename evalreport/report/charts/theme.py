"""What all plots share: sizes, type, and layers of marks."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt

from evalreport.report.charts.channels import pixel_x, pixel_y
from evalreport.report.charts.kinds import INK, MUTED, RULE
from evalreport.report.text import isolated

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
        "titleColor": MUTED,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 9,
        "titleLimit": 320,
    },
}


def marks(data: Sequence[Datum]) -> alt.Chart:
    # Altair copies a list again and again as a chart is built, and leaves a tuple alone.
    return alt.Chart(alt.InlineData(values=tuple(data)))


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


def words(data: Sequence[Datum], **style: Any) -> alt.Chart:
    chart: alt.Chart = (
        marks([datum | {"text": isolated(datum["text"])} for datum in data if datum["text"]])
        .mark_text(aria=False, **style)
        .encode(x=pixel_x(), y=pixel_y(), text=alt.Text("text:N"))
    )
    return chart


def _layered(layers: list[alt.Chart], **properties: Any) -> alt.LayerChart:
    chart = alt.LayerChart(**properties)
    # The constructor would copy every layer twice, in search of parameters that ours never have.
    chart.layer = [*layers]
    return chart


def framed(
    layers: Sequence[alt.Chart], width: float, height: float, **margins: float
) -> alt.LayerChart:
    """A plot `height` tall inside fixed margins, `width` wide with them."""
    padding = {"left": 0, "right": 0, "top": 0, "bottom": 0, **margins}
    return _layered(
        # An empty layer shows nothing, and takes as long to compile as any other.
        [layer for layer in layers if layer.data["values"]],
        width=width - padding["left"] - padding["right"],
        height=height,
        padding=padding,
        autosize="none",
    )


def fitted(
    layers: list[alt.Chart], height: int = 260, ticks: Mapping[str, Ticks] | None = None
) -> alt.LayerChart:
    """A narrow chart whose plot takes the room that its axes leave.

    An axis whose labels are not its numbers gives `ticks`, which charts.js picks from as it zooms.
    """
    size = alt.AutoSizeParams(type="fit", contains="padding")
    notes = {"usermeta": {"ticks": ticks}} if ticks else {}
    return _layered(layers, width=NARROW, height=height, padding=3, autosize=size, **notes)
