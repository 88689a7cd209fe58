"""Normalises and matches labels (classes, answers, ids, keys) that are spelt in different ways."""

import datetime
import decimal
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from evalreport.core.errors import unknown
from evalreport.metrics.prediction import Array

UNMATCHED = -1
PLAIN = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_FORMULA = re.compile(r"'*[=+\-@\t\r＝＋－＠]")
_NUMBER = re.compile(PLAIN)
_EXACT = decimal.Context(prec=60, traps=[])
# (regex, replacement) pairs, kept as data so that a saved pipeline can apply them with only pandas.
TYPING = (r"\s+", " "), (r"^(-?[0-9]+)(\.0+|,00?)$", r"\1"), ("^true$", "1"), ("^false$", "0")
PADDING = (
    (r"^(-?[0-9]+),([0-9]{1,2})$", r"\1.\2"),
    (r"^(-?)0+(?=[0-9]+(\.[0-9]+)?$)", r"\1"),
    (r"^(-?[0-9]+\.[0-9]*[1-9])0+$", r"\1"),
)
_COMPILED = {pattern: re.compile(pattern) for pattern, _ in (*TYPING, *PADDING)}
# Each spelling of yes with its matching no, in the form that `as_typed` returns.
YES_AND_NO = {"yes": "no", "1": "0", "y": "n", "t": "f"}


def as_text(cell: object) -> str:
    """A cell of any format, as a CSV file would spell it."""
    if isinstance(cell, str):
        return cell.strip()
    # NaN and NaT are unequal to themselves. For pandas' NA the comparison returns NA.
    if cell is None or str(cell != cell) in ("True", "<NA>"):
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return str(cell)


def fold(name: str) -> str:
    """Case-folds a name and collapses its whitespace."""
    return " ".join(name.split()).casefold()


def guarded(text: str) -> str:
    """Prefixes an apostrophe to text that a spreadsheet would run as a formula (CSV injection)."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguarded(text: str) -> str:
    """A CSV cell's text, less the apostrophe that `guarded` added."""
    return text[1:] if text and guarded(text[1:]) == text else text


def _substituted(text: str, substitutions: Iterable[tuple[str, str]]) -> str:
    for pattern, replacement in substitutions:
        # Most text matches none, which a search finds far sooner than a substitution.
        if (compiled := _COMPILED[pattern]).search(text):
            text = compiled.sub(replacement, text)
    return text


def as_typed(text: str) -> str:
    """Normalises case, spaces and Unicode form, drops a final .0, and maps true/false to 1/0."""
    return _substituted(unicodedata.normalize("NFC", text).strip().casefold(), TYPING)


def unpadded(text: str) -> str:
    """Applies `as_typed`, then normalises zeros and decimal commas: 01 is 1, and 0,50 is 0.5."""
    return _substituted(as_typed(text), PADDING)


def by_value(text: str) -> str:
    """Applies `unpadded`, then spells equal numbers alike, so that 1e3 matches 1000."""
    text = unpadded(text)
    if len(text) > _EXACT.prec or not _NUMBER.fullmatch(text):
        return text
    number = _EXACT.normalize(_EXACT.create_decimal(text))
    # An id such as 12e3456789 is no number, and overflows.
    return str(number) if number.is_finite() else text


def unpunctuated(text: str) -> str:
    """Applies `as_typed`, then drops the separators between words and a final full stop."""
    return re.sub(r"(?<=[^\W\d])[\s_-]+(?=\w)|(?<=[^\W\d])\.$", "", as_typed(text))


def match(given: Iterable[object], known: Sequence[str]) -> Array:
    """The index in `known` of each given label, or `UNMATCHED`.

    It tries an exact match, a unique match by `as_typed`, one by `by_value`, then synonyms of yes
    and no. `by_value` never maps two given spellings, such as 1.1 and 1.10, to one label.
    """
    indices = dict(_label_indices(tuple(known)))
    texts = [as_text(cell) for cell in given]
    distinct = set(texts)
    if others := distinct - indices.keys():
        indices |= _unique_matches(others, known, as_typed)
    if others := {text for text in others if indices[text] == UNMATCHED}:
        valued = _unique_matches(others, known, by_value)
        claims = Counter([*valued.values(), *(indices[text] for text in distinct - others)])
        indices |= {text: index for text, index in valued.items() if claims[index] == 1}
    # Only words can match yes or no: 0 and 1 may be another tool's class codes.
    words = {text for text in distinct if indices[text] == UNMATCHED and text.isalpha()}
    if words and (answers := _answer_words(known)):
        indices |= {t: known.index(answers[as_typed(t)]) for t in words if as_typed(t) in answers}
    return np.array([indices[text] for text in texts], dtype=np.intp)


@lru_cache(maxsize=8)
def _label_indices(known: tuple[str, ...]) -> Mapping[str, int]:
    """Maps each label, plain and `guarded`, to its index. Cached for one-at-a-time lookups."""
    places = {guarded(name): index for index, name in enumerate(known)}
    return places | {
        name: index
        for index, name in enumerate(known)
        if guarded(name) == name or name not in places
    }


def _unique_matches(
    texts: set[str], known: Sequence[str], plain: Callable[[str], str]
) -> dict[str, int]:
    """Maps each text to the index of the one label that equals it after `plain`, or `UNMATCHED`."""
    places: dict[str, int] = {}
    for index, name in enumerate(map(plain, known)):
        places[name] = UNMATCHED if name in places else index
    return {text: places.get(plain(text), UNMATCHED) for text in texts}


def _answer_words(labels: Sequence[str]) -> dict[str, str]:
    """Maps each synonym of yes or no to its label. Empty unless `labels` has a yes and a no."""
    short = {as_typed(label): label for label in labels if len(label) <= len("false")}
    yes = next((word for word, no in YES_AND_NO.items() if word in short and no in short), None)
    if yes is None:
        return {}
    spelt = short.keys() & {*YES_AND_NO, *YES_AND_NO.values()}
    # Among other one-character labels, y, n, t, f, 0 and 1 are codes, not yes and no.
    if any(len(word) == 1 for word in short.keys() - spelt):
        return {}
    alone = {as_typed(label) for label in labels} == spelt
    pairs = [pair for pair in YES_AND_NO.items() if alone or yes == "1" or pair[0] != "1"]
    return {
        word: short[spelling]
        for pair in pairs
        for word, spelling in zip(pair, (yes, YES_AND_NO[yes]), strict=True)
    }


def aliases(values: Sequence[str]) -> dict[str, str]:
    """Maps each value's `unpadded` form, if unique, and synonyms of yes and no to the value."""
    by_key = defaultdict(list)
    for value in values:
        by_key[unpadded(value)].append(value)
    known = {key: alike[0] for key, alike in by_key.items() if len(alike) == 1}
    return {word: v for word, v in _answer_words(values).items() if word not in by_key} | known


def unify(
    rows: Mapping[str, int], *, join_ambiguous: bool = False
) -> tuple[dict[str, str], list[list[str]]]:
    """Merges variant spellings in a column. `rows` has each spelling's row count.

    Returns {spelling: its commonest variant}, and the sets of variants that were kept apart because
    their difference may be meaningful. `join_ambiguous` merges those too.
    """
    labels = sorted(rows, key=lambda label: (label.endswith(".0"), -rows[label], label))
    by_key = defaultdict(list)
    for label in labels:
        by_key[as_typed(label)].append(label)
    answers = _answer_words([alike[0] for alike in by_key.values()])
    # Trailing zeros can matter: 250, 250.0 and 250.00 are different diagnosis codes.
    zeros_matter = any(
        sum("." in x for x in alike) > 1 for k, alike in by_key.items() if k.isdigit()
    )
    are_sexes = by_key.keys() <= {"m", "f"}
    values, ambiguous = dict[str, str](), []
    for key, alike in by_key.items():
        forms: dict[str, str] = {}
        for label in alike:
            forms.setdefault(" ".join(unicodedata.normalize("NFC", label).split()), label)
        plain = key in answers or are_sexes
        may_differ = len(forms) > 1 and not join_ambiguous
        if may_differ and (zeros_matter if key.isdigit() else not plain and _case_matters(forms)):
            ambiguous.append([*forms.values()])
            values |= {x: forms[" ".join(unicodedata.normalize("NFC", x).split())] for x in alike}
        else:
            values |= dict.fromkeys(alike, answers.get(key, alike[0]))
    return values, ambiguous


def _case_matters(forms: Iterable[str]) -> bool:
    """Whether letter case may be meaningful in these spellings, as in symbols and genotypes."""
    first, *_ = spellings = list(forms)
    if first.casefold() in ("no", "ok") or len({form.casefold() for form in spellings}) > 1:
        return False
    mixed = [s for s in spellings if s not in (s.lower(), s.upper(), s.title(), s.capitalize())]
    genotype = re.fullmatch(r"((\w)\2)+", first.casefold())
    return sum(map(str.isalpha, first)) <= 2 or bool(genotype) or len(mixed) > 1


def find_label(labels: Sequence[str], given: object, lack: str = "the target has no class") -> int:
    """The index of the label that matches `given`. `lack` starts the error if there is none."""
    if (index := int(match([given], labels)[0])) == UNMATCHED:
        raise unknown(f'{lack} "{as_text(given)}".', as_text(given), labels)
    return index
