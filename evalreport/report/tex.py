"""Writes LaTeX in which users' text stays text. It needs no package, and suits any engine."""

import re
import unicodedata

from evalreport.report.gfm import one_line

_COMMANDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "`": "textasciigrave",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
    "–": "textendash",
    "—": "textemdash",
    "“": "textquotedblleft",
    "”": "textquotedblright",
    "‘": "textquoteleft",
    "’": "textquoteright",
    "…": "dots",
    "°": "textdegree",
    "£": "pounds",
    "€": "texteuro",
    **dict(zip("ßæÆœŒøØłŁı", ["ss", "ae", "AE", "oe", "OE", "o", "O", "l", "L", "i"], strict=True)),
}
_MATHEMATICS = {
    "−": "-",
    "±": r"\pm",
    "×": r"\times",
    "·": r"\cdot",
    "≤": r"\leq",
    "≥": r"\geq",
    "≈": r"\approx",
    "→": r"\rightarrow",
    "∞": r"\infty",
    "²": "^2",
    "³": "^3",
    "µ": r"\mu",
    "λ": r"\lambda",
    "Δ": r"\Delta",
    **{c: "\\" + unicodedata.name(c).split()[-1].lower() for c in "αβγδεζηθικμνξπρστυφχψω"},
}
_SIGNS = {
    **{char: f"\\{char}" for char in "#$%&_{}"},
    # After the end of a row, these would be read as its arguments.
    **{char: f"{{{char}}}" for char in "[]*"},
    **{char: f"\\{name}{{}}" for char, name in _COMMANDS.items()},
    **{char: f"\\ensuremath{{{code}}}" for char, code in _MATHEMATICS.items()},
    '"': r"\texttt{\char34}",
    "\u00a0": "~",
    # Where a long word may break.
    "\u200b": r"\allowbreak{}",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_LIGATURE = re.compile(r"([-',])(?=\1)")


def escape(text: str) -> str:
    """Plain text as one line that is safe in a paragraph, a caption or a cell."""
    composed = unicodedata.normalize("NFC", one_line(text).strip())
    return _LIGATURE.sub(r"\1{}", "".join(map(_character, composed)))


def _character(char: str) -> str:
    if char in _SIGNS or char.isascii():
        return _SIGNS.get(char, char)
    parts = unicodedata.normalize("NFD", char)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in _ACCENTS:
        return f"\\{_ACCENTS[accent]}{{{letter}}}"
    # pdfLaTeX fails on such a character, so it prints the code point instead.
    return rf"{{\ifdefined\Umathcode {char}\else[U+{ord(char):04X}]\allowbreak\fi}}"
