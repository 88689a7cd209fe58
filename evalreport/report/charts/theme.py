"""What all charts share. Colours are CSS variables, so one drawing serves light and dark."""

from collections.abc import Sequence
from typing import Any

import altair as alt

# One datum. Its keys are ours; users' text goes only into values.
Row = dict[str, Any]

# A narrow chart fills a phone's screen unscaled, and half of a desktop page.
NARROW = 360
WIDE = 760
INK = "var(--ink)"
MUTED = "var(--muted)"
PAPER = "var(--paper)"
RULE = "var(--rule)"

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

# Very large and very small ticks are shortened. Where all values are equal, Vega rounds the one
# tick to a whole number, so a label with no point is trusted only for a whole value.
_TICK = (
    "abs(datum.value) >= 1e5 ? format(datum.value, '~s')"
    " : datum.value && abs(datum.value) < 1e-5 ? format(datum.value, '.3~e')"
    " : datum.value % 1 && indexof(datum.label, '.') < 0 ? format(datum.value, ',.3~r')"
    " : datum.value ? datum.label : '0'"
)


def marks(rows: Sequence[Row]) -> alt.Chart:
    # Altair copies a list again and again as a chart is built, and leaves a tuple alone.
    return alt.Chart(alt.InlineData(values=tuple(rows)))


def axis(title: str | None, *, ticks: int = 5, **options: Any) -> alt.Axis:
    return alt.Axis(title=title, tickCount=ticks, **{"labelExpr": _TICK, **options})


def colour() -> alt.Color:
    return alt.Color("colour:N", scale=None)


def pixel_y() -> alt.Y:
    return alt.Y("top:Q", scale=None, axis=None)


def words(rows: Sequence[Row], **style: Any) -> alt.Chart:
    """Each row's `text`, at `left` and `top` in pixels."""
    chart: alt.Chart = (
        marks([row for row in rows if row["text"]])
        .mark_text(aria=False, **style)
        .encode(x=alt.X("left:Q", scale=None, axis=None), y=pixel_y(), text=alt.Text("text:N"))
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


def fitted(layers: list[alt.Chart], height: int = 260) -> alt.LayerChart:
    """A narrow chart whose plot takes the room that its axes leave."""
    size = alt.AutoSizeParams(type="fit", contains="padding")
    return _layered(layers, width=NARROW, height=height, padding=3, autosize=size)
