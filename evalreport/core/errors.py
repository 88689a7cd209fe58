"""The errors that evalreport raises on purpose."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Literal

from evalreport.core.toml import toml

# Exit statuses.
FAILED, BAD_INPUT, GATE_FAILED = 1, 2, 3

# Markers around a third-party error message. Unicode reserves these two for internal use.
_FOREIGN_START, _FOREIGN_END = "\ufdd0", "\ufdd1"

ErrorCode = Literal[
    "invalid", "unknown-key", "unknown-name", "unreadable", "ambiguous", "past-limit", "user-code"
]


class EvalreportError(Exception):
    """The base of every error that names a cause and needs no traceback."""


@dataclass(frozen=True)
class Answer:
    """One way to settle a question: if `when` is true, the study sets `key` to `value`.

    `key` may be dotted, as "read.missing" is. It goes in `table`, such as "datasets.d", or else in
    the dataset's or model's table that the question is about.
    """

    when: str
    key: str
    value: object
    table: str = ""

    @property
    def line(self) -> str:
        return f"{self.key} = {toml(self.value)}"

    def __str__(self) -> str:
        return f"If {self.when}, set {self.line}{f' in [{self.table}]' if self.table else ''}."


@dataclass(frozen=True)
class Problem:
    """One error in the input: its file and key, and a message that says what to do.

    `suggestion` is the name that was probably meant, or the key to set. For ambiguous input,
    `answers` lists the possible settings, and `cause` is the message without them.
    """

    file: str
    key: str
    message: str
    code: ErrorCode = "invalid"
    suggestion: str | None = None
    answers: tuple[Answer, ...] = field(default=(), compare=False)
    cause: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "message", without_markers(self.message))
        object.__setattr__(self, "cause", without_markers(self.cause))

    def __str__(self) -> str:
        return ": ".join(part for part in (self.file, self.key, self.message) if part)


class InputError(EvalreportError):
    """Invalid input. Nothing was fitted, and any existing site is unchanged."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class OutputError(EvalreportError):
    """The site or another file could not be written, or the cache could not be pruned."""


class FitFailed(EvalreportError):
    """The one model that was asked for could not be fitted."""


class ClusterError(EvalreportError):
    """The Dask cluster could not be reached, or could not run the fits."""


@dataclass(eq=False)
class Refused(Exception):
    """Invalid input, raised by code that does not know the file. A caller makes it a `Problem`.

    `key` is relative to the enclosing TOML table.
    """

    message: str
    key: str = ""
    code: ErrorCode = "invalid"
    suggestion: str | None = None
    answers: tuple[Answer, ...] = ()
    cause: str = ""

    def __str__(self) -> str:
        return self.message

    def prefix(self, words: str) -> None:
        """Begins the message, and any cause, with these words."""
        self.message = words + self.message
        self.cause = self.cause and words + self.cause

    def problem(self, file: object, key: str | None = None) -> Problem:
        key = self.key if key is None else key
        return Problem(
            str(file), key, self.message, self.code, self.suggestion, self.answers, self.cause
        )


def question(cause: str, *answers: Answer, key: str = "") -> Refused:
    """Returns a `Refused` for ambiguous input, which lists the setting for each interpretation.

    Pass the likeliest answer first.
    """
    message = " ".join([cause, *map(str, answers)])
    return Refused(message, key, "ambiguous", answers[0].key, answers, cause)


@contextmanager
def within(key: str) -> Iterator[None]:
    """Prefixes `key` to the dotted key of any `Refused` raised in this block."""
    try:
        yield
    except Refused as refusal:
        refusal.key = f"{key}.{refusal.key}" if refusal.key else key
        raise


def unknown(
    message: str,
    given: str,
    known: Iterable[str],
    key: str = "",
    listed: int = 12,
    advice: str = "",
) -> Refused:
    """Returns a `Refused` for an unknown name.

    It suggests the closest `known` name, or lists them if they are few, or else gives `advice`.
    """
    by_folded = {name.casefold(): name for name in known}
    close = get_close_matches(given.casefold()[:200], by_folded, n=1, cutoff=0.6)
    if close:
        meant = by_folded[close[0]]
        return Refused(f'{message} Did you mean "{meant}"?', key, "unknown-name", meant)
    if 0 < len(by_folded) <= listed:
        advice = f"Choose from: {', '.join(by_folded.values())}."
    return Refused(f"{message} {advice}".rstrip(), key, "unknown-name")


def foreign(text: str) -> str:
    """Wraps a third-party error message in markers, so that it can be redacted when published."""
    return f"{_FOREIGN_START}{without_markers(text)}{_FOREIGN_END}"


def foreign_parts(text: str) -> Iterator[tuple[str, bool]]:
    """Splits text at the markers of `foreign`. Yields (part, whether it is third-party text)."""
    ours, *others = text.split(_FOREIGN_START)
    yield without_markers(ours), False
    for other in others:
        theirs, _, ours = other.partition(_FOREIGN_END)
        yield from ((theirs, True), (without_markers(ours), False))


def without_markers(text: str) -> str:
    """A text without the markers that `foreign` puts in."""
    return text.replace(_FOREIGN_START, "").replace(_FOREIGN_END, "")


def describe_error(error: BaseException) -> str:
    """A third-party exception as "Type: message", truncated and wrapped by `foreign`."""
    text = ""
    with suppress(Exception, SystemExit):
        text = str(error).strip()
    text = text if len(text) <= 1500 else text[:1500] + "…"
    return foreign(f"{type(error).__name__}: {text}" if text else type(error).__name__)


@contextmanager
def prefixed(words: str) -> Iterator[None]:
    """Begins the message of any refusal in this block with these words."""
    try:
        yield
    except Refused as refusal:
        refusal.prefix(words)
        raise


@contextmanager
def blaming(action: str, key: str = "") -> Iterator[None]:
    """Re-raises any exception from user code in this block as `Refused`, prefixed by `action`."""
    try:
        yield
    except (Refused, KeyboardInterrupt):
        raise
    except BaseException as error:
        raise Refused(f"{action} {describe_error(error)}", key, "user-code") from None
