"""Numbers as pages write them: intervals, shared decimals, ranks, p-values and times."""

from evalreport.results.rounding import number, p_value, rounded


def span(low: float | None, high: float | None, places: int, *, signed: bool = False) -> str:
    if low is None or high is None:
        return ""
    start, end = (number(x, places, signed=signed) for x in (low, high))
    return rounded(f"{start} to {end}", low)


def score_span(low: float | None, high: float | None, places: int) -> str:
    """A score's interval as text, or "exact" if the interval has no width."""
    return "exact" if low is not None and low == high else span(low, high, places)


def and_more(left_out: int) -> list[str]:
    """A list with the sentence "And N more.", or an empty list if nothing was left out."""
    return [f"And {left_out:,} more."] if left_out > 0 else []


def ordinal(rank: int) -> str:
    suffix = (
        "th" if rank % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(rank % 10, "th")
    )
    return f"{rank}{suffix}"


def level(confidence: float) -> str:
    return f"{confidence * 100:g}%"


def p_text(p: float | None) -> str:
    if p is None:
        return ""
    # Below 0.001, `p_value` gives "< 0.001", which needs no equals sign.
    return rounded(f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}", p)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "n/a"
    value, unit = (seconds * 1000, "ms") if seconds < 1 else (seconds, "s")
    digits = number(value, 2 if value < 1 else 1 if value < 10 else 0)
    return rounded(f"{digits}\u00a0{unit}", seconds)
