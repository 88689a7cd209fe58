"""Redacts data values and secrets from third-party errors and warnings, in whatever form."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from itertools import chain
from string import punctuation

from evalreport.publishing.cells import RareCells, as_number
from evalreport.publishing.secrets import Secrets
from evalreport.publishing.spans import Span, replaced
from evalreport.results.wording import quoted
from evalreport.stats.disclosure import FEWEST_ROWS

_WITHHELD = "[withheld]"
_SPACES = str.maketrans(dict.fromkeys(f"{punctuation}‘’“”…", " "))
_WORD = re.compile(r"[^\W_]+")
# Words that punctuation joins, as in an id or an address.
_COMPOUND = re.compile(r"[^\W_]+(?:[-_./@:]+[^\W_]+)+")
_NUMBER = re.compile(
    r"(?<![^\W_])(?<!\d\.)(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e[+-]?\d+)?(?!\.?[^\W_])"
)
# Quoted text in a message. Unlike a string literal it may hold an apostrophe, as in 'O'Brien', and
# one that was cut short ends with its line.
_QUOTATION = re.compile(r"""(?<!\w)b?(["'])((?:\\.|.)*?)(?:\1(?!\w)|$)""", re.MULTILINE)
# A word with escaped letters. It cannot be compared with the data, so is always redacted.
_ESCAPED = re.compile(r"(?<![\w\\])[\w\\]*?\\[ux][0-9a-f]{2}[\w\\]*")
_LIST = re.compile(r"\[[^\[\]]*\]?")
_LINK = re.compile(r"https?://\S+")
# A row as pandas prints it, and a `name: value` or `name=value` pair.
_TABLE_ROW = re.compile(r"^\d+ {2,}\S.*", re.MULTILINE)
_FIELD = re.compile(r"""(?<!\w)(\w+)['"]?(?: *[:=] *| {2,})(?=(\w+\([^()]*\)|[^\s,;)}]+))""")
_FOLDERS = re.compile(r"^(?:[A-Za-z]:|…|~)?[/\\].*[/\\]")
# A run of this many words that occurs in a rare cell is taken to come from it.
_PHRASE_WORDS = 4
# A word with fewer letters could match part of a cell by chance.
_LETTERS = 4
# A number with a fraction and more figures than this was computed from the data.
_FIGURES = 3


class Messages:
    """Redacts rare cells and secrets from third-party errors and warnings."""

    def __init__(self, cells: RareCells, secrets: Secrets) -> None:
        self._cells, self._secrets = cells, secrets
        self._occurrences: dict[str, int] = {}

    def withhold(self, message: str) -> str:
        """A message without its cells, secrets and folders."""
        # Find all spans before replacing any, since one replacement could break another match.
        text = self._secrets.without_folders(message)
        spans = [*self._secrets.in_messages.spans(text), *self._strings(text), *self._rows(text)]
        spans += (match.span() for match in _ESCAPED.finditer(text))
        spans += [*self._words(text), *self._numbers(_spaced(text))]
        return self._secrets.places(replaced(text, spans, self._stand_in))

    def withhold_quotations(self, message: str) -> str:
        """A message of code that may have read any file, with only names left in its quotes."""
        quotations = _QUOTATION.finditer(message)
        spans = (match.span() for match in quotations if not self._cells.is_name(match[2]))
        return self.withhold(replaced(message, spans, lambda _: _WITHHELD))

    def withhold_in_code(self, code: str) -> str:
        """A printed estimator, without the cells in its strings, such as a prompt's examples."""
        spans = (
            (string.start(2) + start, string.start(2) + end)
            for string in _QUOTATION.finditer(code)
            for start, end in self._words(string[2])
        )
        return replaced(code, spans, lambda _: _WITHHELD)

    def withhold_in_text(self, text: str) -> str:
        """A text that code holds, such as a default prompt, without the cells in it."""
        return replaced(text, self._words(text), lambda _: _WITHHELD)

    def _stand_in(self, stretches: list[str]) -> str:
        """The placeholder for redacted text. For a whole cell, it names the column."""
        column = len(stretches) == 1 and self._cells.feature_with(stretches[0].strip("'\""))
        return f"[a value of {quoted(column)}]" if column else _WITHHELD

    def _strings(self, text: str) -> Iterator[Span]:
        """The spans of quoted strings that are cells, are part of a rare one, or have escapes."""
        for match in _QUOTATION.finditer(text):
            name = _FOLDERS.sub("", match[2])
            if self._cells.is_name(name):
                continue
            # A string with spaces is matched only as a whole here. `_words` checks its parts.
            parts = [name] if " " in name else _WORD.findall(name)
            # Redact common values too, since several together can identify a row.
            is_cell = self._cells.is_public(name) or self._cells.is_rare(name)
            if is_cell or _ESCAPED.search(name) or any(map(self._count, parts)):
                yield match.span()

    def _rows(self, text: str) -> Iterator[Span]:
        """The rows of a printed table, and values that follow the names of several columns."""
        yield from (match.span() for match in _TABLE_ROW.finditer(text))
        fields = [m for m in _FIELD.finditer(text) if m[1] in self._cells.column_names]
        if len({field[1] for field in fields}) > 1:
            yield from (field.span(2) for field in fields)

    def _words(self, text: str) -> Iterator[Span]:
        return chain(self._phrases(spaced := _spaced(text)), self._parts(spaced))

    def _phrases(self, text: str) -> Iterator[Span]:
        """The spans of whole rare cells, runs of their words, and rare capitalised word pairs."""
        words = [word.span() for word in _WORD.finditer(text)]
        for first, (start, _) in enumerate(words):
            for length, (_, end) in enumerate(words[first : first + _PHRASE_WORDS], 1):
                phrase = text[start:end]
                if as_number(phrase) is None and self._is_from_cell(phrase, length):
                    yield start, end

    def _is_from_cell(self, phrase: str, words: int) -> bool:
        if words == 2 and phrase.istitle() and 0 < self._count(phrase) < FEWEST_ROWS:
            return True
        is_run = words == _PHRASE_WORDS and self._count(phrase) > 0
        return is_run or _loosely(phrase) in self._rare

    def _parts(self, text: str) -> Iterator[Span]:
        """Parts of rare cells that are no ordinary words: codes, and names that few rows have."""
        for match in chain(_WORD.finditer(text), _COMPOUND.finditer(text)):
            word, is_cut = match[0], text.startswith(("...", "…"), match.end())
            if as_number(word) is not None or (word.isalpha() and word.islower() and not is_cut):
                continue
            times = self._count(word)
            if times and (times < FEWEST_ROWS or is_cut or not word.isalpha()):
                yield match.span()

    def _numbers(self, text: str) -> Iterator[Span]:
        """Rare numbers, and fractions that may be a row's values after scaling."""
        lists = [match.span() for match in _LIST.finditer(text)]
        links = [match.span() for match in _LINK.finditer(text)]
        for match in _NUMBER.finditer(text):
            written, position = match[0].replace(",", ""), match.start()
            if len(written) == 1 or self._cells.is_name(f"{float(written):.15g}"):
                continue
            listed = "." in written and any(start < position < end for start, end in lists)
            linked = any(start < position < end for start, end in links)
            if listed or self._is_of_one_row(written, "" if linked else text):
                yield position - text.endswith("-", 0, position), match.end()

    def _is_of_one_row(self, written: str, message: str) -> bool:
        """Whether a number in a message may be one row's own."""
        number, exact = float(written), Decimal(written)
        if len(exact.normalize().as_tuple().digits) <= _FIGURES and number < 10**_FIGURES:
            # A short number may be a count, so redact it only if it is rare or its column is named.
            words, reach = _loosely(message), 0.5 * 10.0 ** -len(written.partition(".")[2])
            named = (
                f" {_loosely(c)} " in f" {words} " for c in self._cells.columns_near(number, reach)
            )
            return bool(message) and (any(named) or self._cells.is_rare(written))
        # It may have been rounded, or be part of a cell such as a telephone number.
        reach = 0.5 if written.isdigit() and not written.endswith("00") else 0
        is_cell = self._cells.is_rare(written) or self._cells.columns_near(number, reach)
        return bool(number % 1 or is_cell or (len(written) > _LETTERS and self._count(written)))

    def _count(self, words: str) -> int:
        """How often `words` occurs at the start of a word in the rare cells, or 0 if it is public.

        Short text must match whole words, be capitalised and have at least three characters.
        """
        is_short = len(words) < _LETTERS
        if self._cells.is_public(words) or (is_short and not (words.istitle() and words[2:])):
            return 0
        if words not in self._occurrences:
            self._occurrences[words] = self._rare_text.count(f" {_loosely(words)}{' ' * is_short}")
        return self._occurrences[words]

    @cached_property
    def _rare(self) -> set[str]:
        return {*map(_loosely, self._cells.rare)} - self._cells.public

    @cached_property
    def _rare_text(self) -> str:
        return "".join(f" {cell} \n" for cell in self._rare)


def _spaced(text: str) -> str:
    """The text with spaces for escapes such as \\n, whose letter would join the next word."""
    return re.sub(r"\\[nrt]", "  ", text)


def _loosely(text: str) -> str:
    """A text in lower case and without punctuation, which printing may have escaped."""
    return " ".join(text.casefold().translate(_SPACES).split())
