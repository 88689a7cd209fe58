"""The axes and encoding channels that plots share."""

from typing import Any

import altair as alt

# The axis's largest value picks one format for all its ticks: an exponent, a unit, or plain.
# Where all values are equal, Vega rounds the one tick to a whole number, so a label with no point
# is trusted only for a whole value.
_TICK = (
    "!datum.value ? '0'"
    " : {size} < -4 || {size} >= 15 ? format(datum.value, '.3~e')"
    " : {size} >= 5 ? format(datum.value / pow(1000, floor({size} / 3)), ',~f')"
    " + ['', 'k', 'M', 'G', 'T'][floor({size} / 3)]"
    " : datum.value % 1 && indexof(datum.label, '.') < 0 ? format(datum.value, ',.3~r')"
    " : datum.label"
)


def axis(title: str | None, along: str = "x", *, ticks: int = 5, **options: Any) -> alt.Axis:
    size = f"log(max(-domain('{along}')[0], domain('{along}')[1])) / LN10"
    label = _TICK.format(size=size)
    return alt.Axis(title=title, tickCount=ticks, **{"labelExpr": label, **options})


def colour() -> alt.Color:
    return alt.Color("colour:N", scale=None)


def outlined() -> dict[str, Any]:
    """The channels of a dot with its own `fill`, inside a ring of its `colour`."""
    return {"fill": alt.Fill("fill:N", scale=None), "stroke": alt.Stroke("colour:N", scale=None)}


def tip() -> alt.Description:
    return alt.Description("tip:N")


def pixel_x() -> alt.X:
    return alt.X("left:Q", scale=None, axis=None)


def pixel_y() -> alt.Y:
    return alt.Y("top:Q", scale=None, axis=None)
