"""Measures and wraps names for SVG, which does neither.

Vega's own `limit` is never used for a name: it measures in whatever fonts the building machine
has, and cuts each name without regard to the others.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from unicodedata import category, east_asian_width

from evalreport.report.text import distinct

SIZE = 12
# Widths in ems, rounded up from those that Helvetica, Arial and Liberation Sans share.
_WIDTHS = {
    0.23: "ijl'",
    0.28: " ftI!,./:;[\\]|·",
    0.34: "r()-`{}",
    0.5: 'cksvxyzJ"*^',
    0.56: "abdeghnopquL0123456789#$?_",
    0.62: "FTZ+<=>~−",
    0.67: "ABEKPSVXY&",
    0.73: "wCDHNRU",
    0.78: "GOQ",
    0.89: "mM%",
    1.02: "W@…—→",
}
_EMS = {letter: ems for ems, letters in _WIDTHS.items() for letter in letters}
# A line may end after a space or a joining sign, and anywhere in Chinese or Japanese.
_UNSPACED = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uff60\U00020000-\U0003ffff"
_WORD = re.compile(rf"[{_UNSPACED}][、。，）」ー]* *|[^ _/{_UNSPACED}-]+[_/-]* *|. *")
_FEWEST_LETTERS = 6


@lru_cache(maxsize=4096)
def _ems(letter: str) -> float:
    if letter in _EMS:
        return _EMS[letter]
    if category(letter) in ("Mn", "Me", "Cf"):
        return 0
    if east_asian_width(letter) in "WF":
        return 1.25 if category(letter) == "So" else 1
    return 0.78 if letter.isupper() else 0.62


def width(text: str, size: float = SIZE) -> float:
    """The width of a line of text, in pixels."""
    return size * sum(map(_ems, text))


def widest(lines: Iterable[str], size: float = SIZE) -> float:
    return max((width(line, size) for line in lines), default=0)


def widest_word(names: Iterable[str], size: float = SIZE) -> float:
    """The width in pixels of the longest word in `names`."""
    return widest((word.rstrip() for name in names for word in _WORD.findall(name)), size)


def wrap(text: str, room: float, size: float = SIZE) -> list[str]:
    """Lines of at most `room` pixels. A word is split only if no line could hold it."""
    if width(text, size) <= room:
        return [text] if text else []
    lines = [""]
    for word in _WORD.findall(text):
        for piece in [word] if width(word.rstrip(), size) <= room else word:
            if lines[-1] and width((lines[-1] + piece).rstrip(), size) > room:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines if line.strip()]


def wrap_names(
    names: Iterable[str], room: float, size: float = SIZE, most_lines: int = 6
) -> dict[str, list[str]]:
    """Wraps each name into lines. One that exceeds `most_lines` is shortened, but kept distinct."""
    whole = list(dict.fromkeys(names))
    shown, length = whole, int(most_lines * room / (size * 0.4))
    while True:
        lines = [wrap(name, room, size) for name in shown]
        if all(len(of_name) <= most_lines for of_name in lines) or length < _FEWEST_LETTERS:
            return dict(zip(whole, lines, strict=True))
        shown, length = distinct(whole, length), int(length * 0.9)
