"""Collects what is wrong with a study, so that all of it is reported at once."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from evalreport.errors import Problem


class Refused(Exception):
    """Bad input, raised where the file is not known. `key` is relative to the enclosing table."""

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message)
        self.key = key


@contextmanager
def within(key: str) -> Iterator[None]:
    """A refusal in this block is about that key, or about one inside it."""
    try:
        yield
    except Refused as refusal:
        raise Refused(str(refusal), f"{key}.{refusal.key}" if refusal.key else key) from None


class Problems:
    """A place in a study file, and the shared list that its problems go to.

    `origins` has, for each key that comes from an included file, that file and the key there.
    """

    def __init__(self, file: str, found: list[Problem] | None = None, key: str = "") -> None:
        self.file = file
        self.found = [] if found is None else found
        self.key = key
        self.origins: dict[str, tuple[str, str]] = {}

    def at(self, *parts: str | int) -> "Problems":
        key = self.key
        for part in parts:
            if isinstance(part, int):
                key += f"[{part + 1}]"
            elif part:
                key += f".{part}" if key else part
        inner = Problems(self.file, self.found, key)
        inner.origins = self.origins
        return inner

    def add(self, message: str) -> None:
        ends = [match.start() for match in re.finditer(r"[.\[]|$", self.key)]
        outer = next((self.key[:end] for end in ends[::-1] if self.key[:end] in self.origins), "")
        file, written = self.origins.get(outer, (self.file, ""))
        self.found.append(Problem(file, written + self.key[len(outer) :], message))

    def __len__(self) -> int:
        return len(self.found)

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Record a refusal and go on after the block."""
        try:
            yield
        except Refused as refusal:
            self.at(refusal.key).add(str(refusal))


def describe_error(error: BaseException) -> str:
    """An exception from other people's code, as one bounded piece of text."""
    text = str(error).strip()
    text = text if len(text) <= 1500 else text[:1500] + "…"
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
