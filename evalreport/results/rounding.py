"""Numbers as text, rounded to what their intervals support. Pages and the terminal share this."""

import math

from evalreport.results.scores import Score

MINUS = "−"
# Past this, a number is written with an exponent.
MOST_PLACES = 8
# How many places a score may gain or lose to line up with the others.
_SLACK = 2
_MILLION = 1e6
# What is left of an exact 0 after sums of floating-point numbers near 1.
_NOISE = 1e-14


class Rounded(str):
    """A number as text that remembers its `value`, so that a table can sort by it."""

    value: float


def rounded(text: str, value: float | None) -> str:
    """Wraps `text` as a `Rounded` with this `value`, unless that is None."""
    if value is None:
        return text
    result = Rounded(text)
    result.value = value
    return result


def decimals(value: float | None, low: float | None = None, high: float | None = None) -> int:
    """Decimal places for two significant figures of an interval's width, or three of a value.

    Whole numbers are written in full, but from a million on the places are negative.
    """
    if low is not None and high is not None and high > low:
        size, figures = high - low, 2
    elif value:
        size, figures = abs(value), 3
    else:
        return 3
    power = math.floor(math.log10(size))
    return 2 - power if size >= _MILLION else max(0, figures - 1 - power)


def dwarfed(value: float | None, low: float | None, high: float | None, places: int) -> bool:
    """Whether a score is so small that rounding it to `places` would all but erase it."""
    if not value or (low == high and abs(value) < _NOISE):
        return False
    spare = min(decimals(value), decimals(value, low, high)) - places
    return spare > _SLACK or (spare == _SLACK and abs(value) < 10.0**-places)


def own_places(value: float | None, low: float | None, high: float | None, shared: int) -> int:
    """A score's decimal places: its column's `shared` ones, unless it is of quite another size."""
    alone = decimals(value, low, high)
    differs = dwarfed(value, low, high, shared) or (value and alone < shared - _SLACK)
    places = alone if differs else shared
    # An interval that is rounded to a point would pass for certainty.
    return places_apart(low, high, places)


def places_apart(a: float | None, b: float | None, places: int) -> int:
    """The fewest decimals, from `places` on, at which two numbers that differ print differently."""
    if a is None or b is None:
        return places
    candidates = range(places, MOST_PLACES + 1)
    return next((n for n in candidates if round(a, n) != round(b, n)), places)


def number(value: float | None, places: int | None = None, *, signed: bool = False) -> str:
    if value is None:
        return "n/a"
    places = decimals(value) if places is None else places
    sign = "+" if signed else ""
    if places > MOST_PLACES and abs(value) >= 1e-4:
        # So many places were meant for a far smaller number.
        places = decimals(value)
    if abs(value) >= 1e12 or (places > MOST_PLACES and value):
        text = f"{value:{sign}.3g}"
    else:
        shown, places = (
            round(float(value), min(places, MOST_PLACES)),
            min(max(places, 0), MOST_PLACES),
        )
        text = f"{shown:{sign},.{places}f}" if shown else f"{0:.{places}f}"
    return rounded(text.replace("-", MINUS), value)


def with_interval(
    value: float | None,
    low: float | None,
    high: float | None,
    *,
    signed: bool = False,
    places: int | None = None,
) -> str:
    """A value with its interval, as in `0.84 (0.81 to 0.87)`."""
    places = decimals(value, low, high) if places is None else places
    text, start, end = (number(x, places, signed=signed) for x in (value, low, high))
    if value is None or low is None or high is None or low == high:
        return text
    return rounded(f"{text} ({start} to {end})", value)


def rounded_up(bound: float) -> float:
    """An upper bound, rounded up to two figures so that it still holds."""
    scale = 10.0 ** decimals(None, 0, bound)
    return math.ceil(round(bound * scale, 6)) / scale


def at_most(bound: float) -> str:
    """An upper bound as text, which is `rounded_up`."""
    text = number(rounded_up(bound), decimals(None, 0, bound)) if bound else "0"
    return rounded(text, bound)


def score_text(score: Score) -> str:
    if score.value is None:
        return "not available"
    return with_interval(score.value, score.low, score.high)


def p_value(p: float | None) -> str:
    if p is None:
        return "n/a"
    return rounded("< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}", p)
