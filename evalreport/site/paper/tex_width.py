"""Measures and wraps text as pdfLaTeX sets it in Computer Modern, the widest of the usual fonts."""

import re
import unicodedata
from functools import lru_cache

from evalreport.report import gfm, tex

# Widths in ems, rounded up. Any other character counts as a wide capital.
_WIDTHS = {
    0.28: "il.,:;!'[]|",
    0.34: " fj-",
    0.4: "Irst()_",
    0.5: "acegoz0123456789/*$?{}–\\~^†‡↑↓",
    0.56: "bdhknpquvxyJS",
    0.7: "EFLPZ",
    0.79: "wABCDGHKNOQRTUVXY+=<>&−",
    0.92: "mM#%",
}
_EMS = {char: ems for ems, chars in _WIDTHS.items() for char in chars}
# What pdfLaTeX prints for a character that it lacks, such as [U+5B57].
_CODE_POINT = 5.5
_WORD = re.compile(r"[^ _/-]*[ _/-]+|[^ _/-]+")


@lru_cache(maxsize=4096)
def _ems(char: str) -> float:
    if not tex.escape(char).isascii():
        return _CODE_POINT
    return _EMS.get(unicodedata.normalize("NFD", char)[0], 1.03)


@lru_cache(maxsize=16384)
def ems(text: str) -> float:
    """The width of a line of text."""
    return sum(map(_ems, text))


def wrap(text: str, room: float) -> list[str]:
    """Lines of at most `room` ems. A word is split only if no line could hold it."""
    lines = [""]
    for word in _WORD.findall(_clean(text)):
        for piece in [word] if ems(word.rstrip()) <= room else word:
            if lines[-1] and ems((lines[-1] + piece).rstrip()) > room:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines if line.strip()] or [""]


def widest_word(text: str) -> float:
    return max((ems(word.rstrip()) for word in _WORD.findall(_clean(text))), default=0)


def _clean(text: str) -> str:
    return unicodedata.normalize("NFC", gfm.one_line(text).strip())
