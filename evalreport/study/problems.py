"""Collects what is wrong with a study, so that all of it is reported at once."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from evalreport.core.errors import Problem, Refused, blaming


class Problems:
    """Reports problems at one `key` of a study file, into a list that all keys share.

    `origins` maps each key from an included file to that file and the key there.
    """

    def __init__(self, file: str, found: list[Problem] | None = None, key: str = "") -> None:
        self.file = file
        self.found = [] if found is None else found
        self.key = key
        self.origins: dict[str, tuple[str, str]] = {}
        self._runs_code = False

    def at(self, *parts: str | int) -> "Problems":
        """A `Problems` for the nested key at `parts`. Indexes are from 0, but shown from 1."""
        key = self.key
        for part in parts:
            if isinstance(part, int):
                key += f"[{part + 1}]"
            elif part:
                key += f".{part}" if key else part
        inner = Problems(self.file, self.found, key)
        inner.origins, inner._runs_code = self.origins, self._runs_code
        return inner

    def running_code(self) -> "Problems":
        """A copy whose `catching` records any exception, for blocks that run user code."""
        same = self.at()
        same._runs_code = True
        return same

    def add(self, problem: str | Refused) -> None:
        refusal = Refused(problem) if isinstance(problem, str) else problem
        self.found.append(refusal.problem(*self.at(refusal.key).place()))

    def place(self) -> tuple[str, str]:
        """The file in which this key is written, and the key there."""
        key = self.key
        ends = [match.start() for match in re.finditer(r"[.\[]|$", key)]
        outer = next((key[:end] for end in ends[::-1] if key[:end] in self.origins), "")
        file, written = self.origins.get(outer, (self.file, ""))
        return file, written + key[len(outer) :]

    def __len__(self) -> int:
        return len(self.found)

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Records a `Refused` raised in the block as a problem, and continues after the block."""
        try:
            with blaming("inspecting its code raised") if self._runs_code else nullcontext():
                yield
        except Refused as refusal:
            self.add(refusal)
