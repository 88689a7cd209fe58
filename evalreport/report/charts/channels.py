"""The axes and encoding channels that plots share."""

from typing import Any

# A part of a Vega-Lite specification, as its JSON has it.
Spec = dict[str, Any]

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


def axis(title: str | None, along: str = "x", *, ticks: int = 5, **options: Any) -> Spec:
    size = f"log(max(-domain('{along}')[0], domain('{along}')[1])) / LN10"
    return {"title": title, "tickCount": ticks, "labelExpr": _TICK.format(size=size), **options}


def around(padding: float, **options: Any) -> Spec:
    """A scale that ends so many pixels beyond its values, or beyond its `domain`."""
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
