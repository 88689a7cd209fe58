"""The one rule for when two spellings are one label: of a class, an answer, an id or a key."""

import datetime
import decimal
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from evalreport.errors import unknown
from evalreport.metrics.prediction import Array

UNMATCHED = -1
PLAIN = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_FORMULA = re.compile(r"'*[=+\-@\t\r＝＋－＠]")
_NUMBER = re.compile(PLAIN)
_EXACT = decimal.Context(prec=60, traps=[])


def as_text(cell: object) -> str:
    """A cell of any format, as a CSV file would spell it."""
    if isinstance(cell, str):
        return cell.strip()
    # What is missing is unequal to itself; pandas' NA does not even say that.
    if cell is None or str(cell != cell) in ("True", "<NA>"):
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return str(cell)


def fold(name: str) -> str:
    """A name without what people type differently: letter case and spaces."""
    return " ".join(name.split()).casefold()


def guarded(text: str) -> str:
    """Text as a CSV cell. One that a spreadsheet would run as a formula gets an apostrophe."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguarded(text: str) -> str:
    """The text that `guarded` made this cell of."""
    return text[1:] if text and guarded(text[1:]) == text else text


def as_typed(text: str) -> str:
    """A label without what typing and saving change: case, spaces, a final .0, True for 1."""
    text = re.sub(r"^(-?[0-9]+)(\.0+|,00?)$", r"\1", fold(text))
    return {"true": "1", "false": "0"}.get(text, text)


def by_value(text: str) -> str:
    """The same, with a number in one spelling: 01 is 1, and 0,50 is 0.5."""
    text = re.sub(r"^(-?[0-9]+),([0-9]{1,2})$", r"\1.\2", as_typed(text))
    if len(text) > _EXACT.prec or not _NUMBER.fullmatch(text):
        return text
    number = _EXACT.normalize(_EXACT.create_decimal(text))
    # An id such as 12e3456789 is no number, and overflows.
    return str(number) if number.is_finite() else text


def match(given: Iterable[object], known: Sequence[str]) -> Array:
    """The index in `known` of each, or `UNMATCHED`.

    A spelling finds the label that is the same, or else the only one that is the same `as_typed`,
    or else `by_value`. Two spellings of a number, as 1.1 and 1.10 are, never share a label.
    """
    found = {guarded(name): at for at, name in enumerate(known)}
    found |= {
        name: at for at, name in enumerate(known) if guarded(name) == name or name not in found
    }
    texts = [as_text(cell) for cell in given]
    distinct = set(texts)
    if others := distinct - found.keys():
        found |= _alike(others, known, as_typed)
    if others := {text for text in others if found[text] == UNMATCHED}:
        valued = _alike(others, known, by_value)
        claims = Counter([*valued.values(), *(found[text] for text in distinct - others)])
        found |= {text: at for text, at in valued.items() if claims[at] == 1}
    return np.array([found[text] for text in texts], dtype=np.intp)


def _alike(texts: set[str], known: Sequence[str], plain: Callable[[str], str]) -> dict[str, int]:
    places: dict[str, int] = {}
    for at, name in enumerate(map(plain, known)):
        places[name] = UNMATCHED if name in places else at
    return {text: places.get(plain(text), UNMATCHED) for text in texts}


def respelt(given: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """The spelling in `known` of those of a column's distinct values that alone match one."""
    places = match(given, known).tolist()
    claims = Counter(places)
    pairs = zip(given, places, strict=True)
    return {text: known[at] for text, at in pairs if at != UNMATCHED and claims[at] == 1}


def find_label(labels: Sequence[str], given: object, lack: str = "the target has no class") -> int:
    """The index of the label that a study's text or number means."""
    if (index := int(match([given], labels)[0])) == UNMATCHED:
        raise unknown(f'{lack} "{as_text(given)}".', as_text(given), labels)
    return index
