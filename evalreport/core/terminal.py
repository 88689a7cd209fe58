"""Prints to a terminal. Users' text is never read as markup or as control codes."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from evalreport.core.errors import EvalreportError, InputError, without_markers

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """Text that is safe to print: one line, with control characters spelt out."""
    text = without_markers(text)
    return _CONTROL.sub(lambda match: " " if match[0] in "\n\r\t" else ascii(match[0])[1:-1], text)


def say(*lines: str, error: bool = False) -> None:
    """Prints lines safely, to standard output or else standard error."""
    for line in lines:
        print(inert(line), file=sys.stderr if error else sys.stdout, flush=True)


@contextmanager
def document() -> Iterator[TextIO]:
    """Yields stdout for writing a document: exact UTF-8, or escaped if it is a terminal."""
    if sys.stdout.isatty():
        with io.StringIO() as held:
            yield held
            say(*held.getvalue().removesuffix("\n").split("\n"))
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    yield sys.stdout
    sys.stdout.flush()


def errors(error: EvalreportError) -> list[str]:
    problems = error.problems if isinstance(error, InputError) else [error]
    return [f"error: {problem}" for problem in problems]
