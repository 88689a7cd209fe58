"""Collects what is wrong with a study, so that all of it is reported at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from evalreport.errors import Problem


class Refused(Exception):
    """Bad input, raised where the file is not known. `key` is relative to the enclosing table."""

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message)
        self.key = key


class Problems:
    """A place in a study file, and the shared list that its problems go to."""

    def __init__(self, file: str, found: list[Problem] | None = None, key: str = "") -> None:
        self.file = file
        self.found = [] if found is None else found
        self.key = key

    def at(self, *parts: str | int) -> "Problems":
        key = self.key
        for part in parts:
            if isinstance(part, int):
                key += f"[{part + 1}]"
            elif part:
                key += f".{part}" if key else part
        return Problems(self.file, self.found, key)

    def add(self, message: str) -> None:
        self.found.append(Problem(self.file, self.key, message))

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
