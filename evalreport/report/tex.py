"""Writes LaTeX in which users' text stays text. It needs no package, and suits any engine."""

import re
import unicodedata
from collections.abc import Iterable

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
    "↑": r"\uparrow",
    "↓": r"\downarrow",
    "†": r"\dagger",
    "‡": r"\ddagger",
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
_P_VALUE, _ENDLESS = re.compile(r"\bp ([=<]) "), re.compile(r"[^\s-]{28,}")


def escape(text: str) -> str:
    """Plain text as one line that is safe in a paragraph, a caption or a cell."""
    composed = unicodedata.normalize("NFC", one_line(text).strip())
    return _LIGATURE.sub(r"\1{}", "".join(map(_character, composed)))


def paragraphs(texts: Iterable[str]) -> str:
    """Paragraphs of plain text, which stay within the margins whatever names they hold."""

    def breakable(word: re.Match[str]) -> str:
        return "\u200b".join(re.findall(".{1,6}", word[0]))

    set_texts = (_running(_ENDLESS.sub(breakable, text)) for text in texts)
    return "\\begin{sloppypar}\n" + "\n\n".join(set_texts) + "\n\\end{sloppypar}\n"


def caption(title: str, text: str, label: str) -> str:
    """A float's caption and label. The list of tables or figures shows only its `title`."""
    return rf"\caption[{{{escape(title)}}}]{{{_running(text)}}}\label{{{label}}}"


def _running(text: str) -> str:
    """Running text, in which no line ends inside a p-value."""
    return escape(_P_VALUE.sub("p\u00a0\\1\u00a0", text))


def _character(char: str) -> str:
    if char in _SIGNS or char.isascii():
        return _SIGNS.get(char, char)
    parts = unicodedata.normalize("NFD", char)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in _ACCENTS:
        return f"\\{_ACCENTS[accent]}{{{letter}}}"
    # pdfLaTeX fails on such a character, so it prints the code point instead.
    return rf"{{\ifdefined\Umathcode {char}\else[U+{ord(char):04X}]\allowbreak\fi}}"
