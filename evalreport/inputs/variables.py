"""Decides which environment variables can affect results, and which may be secret.

Libraries read many that are irrelevant, and that differ from one shell or CI job to the next.
"""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from evalreport.core.hashing import digest
from evalreport.usercode.trace import ALL, Trace, Variable

# Each worker process has its own values of these.
_WORKERS = re.compile(r"\w+_(NUM|MAXIMUM)_THREADS|LOKY_\w+")
# These describe a login, a terminal or a CI job. They count only where code asks for one by name.
_SESSION = re.compile(
    r"_|(OLD)?PWD|SHLVL|SHELL|HOME|HOSTNAME|USER\w*|LOGNAME|\w*PATH|TE?MP(DIR)?|LANG(UAGE)?|TZ|CI"
    r"|COLUMNS|LINES|DISPLAY|WINDOWID|TERM\w*|TMUX\w*|\w*COLOR\w*|INVOCATION_ID|JOURNAL_STREAM"
    rf"|(LC|XDG|SSH|DBUS|GITHUB|RUNNER|ACTIONS|CI)_\w+|{_WORKERS.pattern}"
)
# Names that may hold a secret. This is broader than `is_secret_name`, which masks parameters on
# pages, since a false match does less harm here.
_SECRET = re.compile(
    r".*(KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH(?!_SOCK)|DSN|_PWD|COOKIE|BEARER|WEBHOOK).*"
    r"|(.*_)?(PW|PIN|SIG(NATURE)?|SAS|JWT|LOGIN|PAT)(_.)?",
    re.I,
)
# Such a value is a setting, as in AUTO_PIN=0. To mask it would hide every 0 of an estimator.
_SWITCH = re.compile(r"[01]|true|false|yes|no|on|off", re.I)
_PLACE_OR_RUN = re.compile(r".*_(ID|DIR|HOME|FOLDER|FILE|CACHE)")


@dataclass(frozen=True)
class Variables:
    """The environment variables that were read in a `trace`.

    `strings` and `fields` are the string literals and annotated names in the code's source.
    `at_start` is the environment before any of that code ran.
    """

    trace: Trace
    strings: Collection[str]
    fields: Collection[str]
    at_start: Mapping[str, str]

    def reads(self) -> list[tuple[str, str]]:
        """The (reader, name) pairs that were read. They hold no values, so are safe to cache."""
        pairs = {(reader, name) for reader, name, _ in self.trace.variables}
        return sorted(pair for pair in pairs if pair[0] not in self._scanners or pair[1] == ALL)

    def values(self) -> dict[str, str]:
        """The values that the code may have used, by name. A second one is under "NAME (2)"."""
        values: dict[str, str] = {}
        used = sorted({(read.name, read.value) for read in self._used if read.value})
        # The build's own value comes first.
        for name, value in sorted(used, key=lambda pair: pair[1] != os.environ.get(pair[0])):
            earlier = sum(key.partition(" (")[0] == name for key in values)
            values[f"{name} ({earlier + 1})" if earlier else name] = value
        return values

    def state(self) -> str:
        """A hash of the relevant variables' values at the start, and of any that the code has set.

        A value loaded from a .env file is absent until the code runs again, so the hash differs
        until then.
        """
        states = {(name, "start", self.at_start.get(name)) for name in self._counted}
        for name in self._counted | {r.name for r in self._used if _SECRET.fullmatch(r.name)}:
            value = os.environ.get(name)
            if value != self.at_start.get(name) and value not in self.strings:
                states.add((name, "loaded", value))
        return digest(sorted(state for state in states if state[2] is not None))

    def mismatched(self) -> list[str]:
        """The variables that had another value where the code ran, as on a Dask worker."""
        reads = set(self.trace.variables)
        for reader in self._scanners:
            names = {name for by, name, _ in reads if by == reader}
            reads |= {Variable(reader, name, None) for name in self.at_start.keys() - names}
        return sorted(
            read.name
            for read in reads
            if read.value not in (self.at_start.get(read.name), os.environ.get(read.name))
            and self._counts(read)
            and read.name not in self.trace.assigned
            and not _WORKERS.fullmatch(read.name)
        )

    @cached_property
    def _scanners(self) -> set[str]:
        """The readers that iterated over the whole environment."""
        return {reader for reader, name, _ in self.trace.variables if name == ALL}

    @cached_property
    def _used(self) -> list[Variable]:
        """The reads whose values the code may have used, and so may repeat in a message."""
        here = {Variable(r, *item) for r in self._scanners for item in os.environ.items()}
        return [
            read
            for read in self.trace.variables | here
            if self._counts(read)
            or (_SECRET.fullmatch(read.name) and not _SWITCH.fullmatch(read.value or ""))
            or not (read.reader in self._scanners or _SESSION.fullmatch(read.name))
        ]

    @cached_property
    def _counted(self) -> set[str]:
        return {read.name for read in self._used if self._counts(read)}

    def _counts(self, read: Variable) -> bool:
        """Whether a variable can affect results, so that a new value must invalidate the cache."""
        reader, name, _ = read
        if name == ALL:
            return False
        if name in self.strings or (not reader and reader not in self._scanners):
            return True
        if _SESSION.fullmatch(name):
            return False
        # A library's own setting, such as KERAS_BACKEND.
        is_setting = name.startswith(f"{reader.upper()}_") and not (
            _SECRET.fullmatch(name) or _PLACE_OR_RUN.fullmatch(name)
        )
        return not reader or is_setting or self._is_declared(name.lower())

    def _is_declared(self, name: str) -> bool:
        """Whether a settings class may read this variable, by a field, alias or prefix."""
        words, prefixes = self._words
        return name.partition("__")[0] in words or name.startswith(prefixes)

    @cached_property
    def _words(self) -> tuple[set[str], tuple[str, ...]]:
        words = {word.lower() for word in (*self.strings, *self.fields)}
        return words, tuple(word for word in words if word.endswith("_") and word.strip("_"))


def adopt(environment: Mapping[str, str]) -> None:
    """Copies the build's current environment into this worker process, but for thread limits."""
    for name in {*os.environ, *environment}:
        if os.environ.get(name) != environment.get(name) and not _WORKERS.fullmatch(name):
            if name in environment:
                os.environ[name] = environment[name]
            else:
                del os.environ[name]
