"""The errors that evalreport raises on purpose."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

# Exit statuses.
FAILED, BAD_INPUT, GATE_FAILED = 1, 2, 3


class EvalreportError(Exception):
    """Base of every error that names a cause and needs no traceback."""


@dataclass(frozen=True)
class Problem:
    """One thing wrong with the input: where it is, what it is, and what to do."""

    file: str
    key: str
    message: str

    def __str__(self) -> str:
        return ": ".join(part for part in (self.file, self.key, self.message) if part)


class InputError(EvalreportError):
    """Bad input. Nothing was fitted and the old site stands."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class OutputError(EvalreportError):
    """The site could not be written, or the cache pruned."""


class ClusterError(EvalreportError):
    """The Dask cluster could not be reached, or could not run the fits."""


def suggest(given: str, known: Iterable[str], *, listed: int = 12) -> str:
    """A sentence that points from a misspelt name to the right one, or lists a few choices."""
    by_folded = {name.casefold(): name for name in known}
    close = get_close_matches(given.casefold()[:200], by_folded, n=1, cutoff=0.6)
    if close:
        return f' Did you mean "{by_folded[close[0]]}"?'
    if 0 < len(by_folded) <= listed:
        return f" Choose from: {', '.join(by_folded.values())}."
    return ""
