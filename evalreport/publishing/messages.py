"""Takes cells and secrets out of errors and warnings, which may hold them in any form."""

import re
import string
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from evalreport.publishing.cells import Cells, as_number
from evalreport.publishing.secrets import Secrets
from evalreport.publishing.spans import Span, replaced
from evalreport.results.wording import quoted
from evalreport.stats.disclosure import FEWEST_ROWS

_SPACES = str.maketrans(dict.fromkeys(f"{string.punctuation}‘’“”…", " "))
_WORD = re.compile(r"[^\W_]+")
# Words that punctuation joins, as in an id or an address.
_COMPOUND = re.compile(r"[^\W_]+(?:[-_./@:]+[^\W_]+)+")
_NUMBER = re.compile(
    r"(?<![^\W_])(?<!\d\.)(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e[+-]?\d+)?(?!\.?[^\W_])"
)
# A string as Python prints it. One that was cut short runs to the end of its line.
_STRING = re.compile(r"""(?<!\w)b?(["'])((?:\\.|.)*?)(?:\1(?!\w)|$)""", re.MULTILINE)
_LIST = re.compile(r"\[[^\[\]]*\]?")
_FOLDERS = re.compile(r"^(?:[A-Za-z]:|…|~)?[/\\].*[/\\]")
# So many words in a row come from a cell, and not from chance.
_PHRASE_WORDS = 4
# A shorter word is part of some cell by chance.
_LETTERS = 4
# A number with a fraction and more figures than this was computed from the data.
_FIGURES = 3


class Messages:
    """Screens what other people's code said while it had these cells and secrets."""

    def __init__(self, cells: Cells, secrets: Secrets) -> None:
        self._cells, self._secrets = cells, secrets
        self._occurrences: dict[str, int] = {}

    def withhold(self, message: str) -> str:
        # All are sought in one text, since taking one out would hide the shape of another.
        text = self._secrets.without_folders(message)
        # Python prints a line break as \n, whose letter would join the next word.
        spaced = re.sub(r"\\[nrt]", "  ", text)
        # A public string is blanked, since its words alone could be those of a rare cell.
        spaced = _STRING.sub(
            lambda s: "|" * len(s[0]) if self._cells.is_public(s[2]) else s[0], spaced
        )
        spans = [*self._secrets.spans(text), *self._strings(text)]
        spans += [*self._phrases(spaced), *self._parts(spaced), *self._numbers(spaced)]
        return self._secrets.places(replaced(text, spans, self._stand_in))

    def _stand_in(self, stretches: list[str]) -> str:
        """It names the column of a whole cell, which is often the cause."""
        column = len(stretches) == 1 and self._cells.feature_with(stretches[0].strip("'\""))
        return f"[a value of {quoted(column)}]" if column else "[withheld]"

    def _strings(self, text: str) -> Iterator[Span]:
        """Printed strings, but for public ones, and single names of code or of a file."""
        for match in _STRING.finditer(text):
            name = _FOLDERS.sub("", match[2])
            if self._cells.is_public(name):
                continue
            is_prose = name == match[2] and re.search(r"[\s\\]", name)
            if is_prose or self._cells.is_rare(name) or any(map(self._count, _WORD.findall(name))):
                yield match.span()

    def _phrases(self, text: str) -> Iterator[Span]:
        """Whole rare cells, and runs of several of their words."""
        words = [word.span() for word in _WORD.finditer(text)]
        for first, (start, _) in enumerate(words):
            for length, (_, end) in enumerate(words[first : first + _PHRASE_WORDS], 1):
                phrase = text[start:end]
                if as_number(phrase) is None and (
                    _loosely(phrase) in self._rare
                    or (length == _PHRASE_WORDS and self._count(phrase))
                ):
                    yield start, end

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
        for match in _NUMBER.finditer(text):
            number = float(match[0].replace(",", ""))
            if len(match[0]) == 1 or self._cells.is_public(f"{number:.15g}"):
                continue
            listed = any(start < match.start() < end for start, end in lists)
            computed = "." in match[0] and (listed or float(f"{number:.{_FIGURES}g}") != number)
            # So long a whole number may be part of a cell, such as a telephone number.
            is_part = len(match[0]) > _LETTERS and self._count(match[0])
            if computed or is_part or self._cells.is_rare_number(number):
                yield match.start() - text.endswith("-", 0, match.start()), match.end()

    def _count(self, words: str) -> int:
        """How often a word of a rare cell begins so. 0 for a public name, or a short one."""
        if len(words) < _LETTERS or self._cells.is_public(words):
            return 0
        if words not in self._occurrences:
            self._occurrences[words] = self._rare_text.count(f" {_loosely(words)}")
        return self._occurrences[words]

    @cached_property
    def _rare(self) -> set[str]:
        return {*map(_loosely, self._cells.rare)} - self._cells.public

    @cached_property
    def _rare_text(self) -> str:
        return "".join(f" {cell}\n" for cell in self._rare)


def _loosely(text: str) -> str:
    """Its words alone, since printing a cell escapes its punctuation."""
    return " ".join(text.casefold().translate(_SPACES).split())
