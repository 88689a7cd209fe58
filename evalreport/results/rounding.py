"""Numbers as text, rounded to what their intervals support. Pages and the terminal share this."""

import math

from evalreport.results.scores import Score

MINUS = "−"


def decimals(value: float | None, low: float | None = None, high: float | None = None) -> int:
    """Enough places for two figures of the interval's width; without one, three of the value."""
    if low is not None and high is not None and high > low:
        return max(0, 1 - math.floor(math.log10(high - low)))
    if not value:
        return 3
    return max(0, 2 - math.floor(math.log10(abs(value))))


def number(value: float | None, places: int | None = None, *, signed: bool = False) -> str:
    if value is None:
        return "n/a"
    places = decimals(value) if places is None else places
    sign = "+" if signed else ""
    if abs(value) >= 1e12 or (places > 8 and value):
        return f"{value:{sign}.3g}".replace("-", MINUS)
    places = min(places, 8)
    if round(value, places) == 0:
        return f"{0:.{places}f}"
    return f"{value:{sign},.{places}f}".replace("-", MINUS)


def with_interval(
    value: float | None,
    low: float | None,
    high: float | None,
    *,
    signed: bool = False,
    places: int | None = None,
) -> str:
    """For example `0.84 (0.81 to 0.87)`."""
    places = decimals(value, low, high) if places is None else places
    text, start, end = (number(x, places, signed=signed) for x in (value, low, high))
    return text if low is None or high is None or low == high else f"{text} ({start} to {end})"


def at_most(bound: float) -> str:
    """To two figures, rounded up so that it is still a bound."""
    places = decimals(None, 0, bound)
    return number(math.ceil(round(bound * 10**places, 6)) / 10**places, places) if bound else "0"


def score_text(score: Score) -> str:
    if score.value is None:
        return "not available"
    return with_interval(score.value, score.low, score.high)


def p_value(p: float | None) -> str:
    if p is None:
        return "n/a"
    return "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"
