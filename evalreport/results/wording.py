"""Counts and lists in words. Findings, conclusions, pages and the terminal share these."""

from collections.abc import Sequence
from typing import Self

from evalreport.results.rounding import rounded

_MOST_NAMED = 4
# The most characters of a row's id that are published.
ID_CHARACTERS = 100


class Abridged(str):
    """A text that is redacted for publication, and keeps its `full` form for the terminal."""

    full: str

    def __new__(cls, published: str, full: str = "") -> Self:
        text = super().__new__(cls, published)
        text.full = full
        return text


def in_full(text: str) -> str:
    """The unredacted form of an `Abridged` text, or else the text itself."""
    return text.full if isinstance(text, Abridged) else text


def count(value: int, noun: str = "", plural: str = "") -> str:
    """A number with its noun, as in `1 row` or `1,200 rows`."""
    word = noun if value == 1 or not noun else plural or f"{noun}s"
    return f"{value:,} {word}".rstrip()


def percent(share: float) -> str:
    """A share as a percentage, never rounded to 0% or 100%."""
    text = "< 0.1%" if 0 < share < 0.001 else "> 99.9%" if 0.999 < share < 1 else f"{share:.1%}"
    return rounded(text, 100 * share)


def as_percent(level: float) -> str:
    """A stated level as a percentage, unrounded: "80%", or "97.5%"."""
    return f"{100 * level:.6g}%"


def quoted(name: str) -> str:
    return f'"{name if len(name) <= 80 else name[:79] + "…"}"'


def range_text(low: str | None, high: str | None) -> str:
    """A range of numbers, which may be open at either end."""
    if low is None or high is None:
        return f"up to {high}" if high else f"from {low}" if low else "any value"
    return low if low == high else f"{low} to {high}"


def joined(items: Sequence[str], plural: str, joiner: str = "and") -> str:
    """A list in words, as in `a, b and c`. A long one ends in a count of the rest."""
    names = list(items)
    if len(names) > _MOST_NAMED:
        shown = _MOST_NAMED - 1
        names[shown:] = [f"{len(names) - shown} other {plural}"]
    return f"{', '.join(names[:-1])} {joiner} {names[-1]}" if len(names) > 1 else names[0]


def shorten(text: str, length: int) -> str:
    """The text cut to a length from the middle, since long names tend to differ at an end."""
    if len(text) <= length:
        return text
    tail = (length - 1) // 2
    return f"{text[: length - 1 - tail].rstrip()}…{text[-tail:].lstrip()}"
