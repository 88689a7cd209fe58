"""The folders that are on `sys.path` for one study alone."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile

from evalreport.usercode.places import is_system


class _StudyFolder(str):
    """An entry of `sys.path` that is there for one study. It is pickled as plain text."""

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


def path_without_studies() -> list[str]:
    """`sys.path`, less the folders that any thread has put there for a study."""
    return [entry for entry in sys.path if not isinstance(entry, _StudyFolder)]


@dataclass
class StudyPath:
    """The folders that a study and its code have put `before` and `after` those of `sys.path`."""

    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)

    def extend(self, before: Iterable[str], after: Iterable[str] = ()) -> None:
        self.before = [*dict.fromkeys([*self.before, *before])]
        self.after = [*dict.fromkeys([*self.after, *after])]

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Puts them on `sys.path` for the block, and takes over any that the block adds."""
        original = sys.path
        # A new list: another thread may be searching the old one, and would skip an entry.
        sys.path = [*map(_StudyFolder, self.before), *original, *map(_StudyFolder, self.after)]
        try:
            yield
        finally:
            old = {*map(id, original)}
            head = [*takewhile(lambda entry: id(entry) not in old, sys.path)]
            tail = [entry for entry in sys.path[len(head) :] if id(entry) not in old]
            (self.before, first), (self.after, last) = _divided(head), _divided(tail)
            original[:] = [*first, *original, *last]
            sys.path = original


def _divided(entries: Sequence[object]) -> tuple[list[str], list[str]]:
    """A study's entries, and those inside libraries, which are imported once and so keep theirs."""
    # Python ignores any other entry, such as a Path.
    texts = [entry for entry in entries if isinstance(entry, str)]
    libraries = [text for text in texts if type(text) is str and is_system(os.path.abspath(text))]
    return [str(text) for text in texts if text not in libraries], libraries
