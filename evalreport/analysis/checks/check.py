"""What a check is, and how checks are found and run. No check can stop a report."""

import importlib
import os
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from evalreport.core.errors import describe_error
from evalreport.results.findings import CODES, Check, Finding, Severity

_Checked = TypeVar("_Checked")
# With this set, a check that raises stops the build with its traceback.
DEBUG = "EVALREPORT_DEBUG"


class CannotCheck(Exception):
    """A check applies, but cannot run. The message is a sentence that says why."""


class Remark(NamedTuple):
    """A finding, before it has its code and model."""

    severity: Severity
    message: str
    columns: Sequence[str] = ()
    named: Sequence[str] = ()
    voids: Mapping[str, str] = {}


# What a check has to say, or None where it does not apply.
Found = Sequence[Remark] | None


def warning(message: str, columns: Sequence[str] = (), named: Sequence[str] = ()) -> Remark:
    return Remark("warning", message, columns, named)


def voiding(
    message: str, voids: Mapping[str, str], columns: Sequence[str] = (), named: Sequence[str] = ()
) -> Remark:
    """A warning that voids these models' scores. Each has a clause that follows "it"."""
    return Remark("warning", message, columns, named, voids)


def note(message: str, named: Sequence[str] = ()) -> Remark:
    return Remark("note", message, named=named)


class Checks(Generic[_Checked]):
    """The checks of one package's modules, each registered by a decorator."""

    def __init__(self, package: str | None = None) -> None:
        self._package = package
        self.registered: dict[str, tuple[Callable[[_Checked], Found], type]] = {}

    def __call__(
        self, code: str, task: type = object
    ) -> Callable[[Callable[[_Checked], Found]], Callable[[_Checked], Found]]:
        """Registers a check under one of `CODES`, for tasks of that class."""

        def register(check: Callable[[_Checked], Found]) -> Callable[[_Checked], Found]:
            self.registered[code] = check, task
            return check

        return register

    def run(
        self, checked: _Checked, task: object = None, model: str | None = None
    ) -> tuple[list[Finding], list[Check]]:
        """The findings, and the checks that applied and found nothing."""
        if self._package:
            for module in pkgutil.iter_modules(importlib.import_module(self._package).__path__):
                importlib.import_module(f"{self._package}.{module.name}")
        findings: list[Finding] = []
        quiet: list[Check] = []
        for code in sorted(self.registered, key=list(CODES).index):
            check, tasks = self.registered[code]
            try:
                found = check(checked) if isinstance(task, tasks) else None
            except CannotCheck as reason:
                quiet.append(Check(code=code, reason=str(reason)))
            except Exception as error:
                if os.environ.get(DEBUG):
                    raise
                quiet.append(Check(code=code, reason=f"It raised {describe_error(error)}"))
            else:
                findings += [Finding(code=code, model=model, **r._asdict()) for r in found or ()]
                quiet += [Check(code=code)] if found == [] else []
        return findings, quiet
