"""Registers and runs checks.

A check that raises is listed as unable to run, unless EVALREPORT_DEBUG is set.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from evalreport.core.errors import describe_error
from evalreport.results.datasets import DatasetResult
from evalreport.results.findings import CODES, Check, Finding, Severity
from evalreport.results.models import ModelResult

if TYPE_CHECKING:
    from evalreport.execution.experiment import Experiment, Model
    from evalreport.execution.phases import Run
    from evalreport.metrics.metric import Metric

_Checked = TypeVar("_Checked")
# With this set, a check that raises stops the build with its traceback.
DEBUG = "EVALREPORT_DEBUG"
# The name of each code's check, in any registry.
_OWNERS: dict[str, str] = {}


class CannotCheck(Exception):
    """A check applies, but cannot run. The message is a sentence that says why."""


class Remark(NamedTuple):
    """A finding, before it has its code and model."""

    severity: Severity
    message: str
    columns: Sequence[str] = ()
    named: Sequence[str] = ()
    voids: Mapping[str, str] = {}
    # Whether a model's check says it of every model alike, so that it is the dataset's finding.
    of_all: bool = False

    def finding(self, code: str, model: str | None) -> Finding:
        fields = self._asdict()
        return Finding(code=code, model=None if fields.pop("of_all") else model, **fields)


# What a check returns: its remarks, an empty list if it passes, or None if it does not apply.
Remarks = Sequence[Remark] | None


def warning(message: str, columns: Sequence[str] = (), named: Sequence[str] = ()) -> Remark:
    return Remark("warning", message, columns, named)


def voiding(
    message: str, voids: Mapping[str, str], columns: Sequence[str] = (), named: Sequence[str] = ()
) -> Remark:
    """A warning that voids models' scores. `voids` has each reason, as a clause after "it"."""
    return Remark("warning", message, columns, named, voids)


def note(message: str, named: Sequence[str] = ()) -> Remark:
    return Remark("note", message, named=named)


class Checks(Generic[_Checked]):
    """A registry of the checks on one kind of subject. Calling it gives a decorator."""

    def __init__(self, *, may_void: bool = False) -> None:
        self._may_void = may_void
        self.registered: dict[str, tuple[Callable[[_Checked], Remarks], type]] = {}

    def __call__(
        self, code: str, task: type = object
    ) -> Callable[[Callable[[_Checked], Remarks]], Callable[[_Checked], Remarks]]:
        """Registers a check for tasks of class `task`. Raises if the code is unknown or taken."""
        if code not in CODES:
            raise ValueError(f'Add the code "{code}" to CODES, in results/findings.py.')

        def register(check: Callable[[_Checked], Remarks]) -> Callable[[_Checked], Remarks]:
            # Compared by name, since a module whose import was interrupted registers its checks
            # again.
            name = f"{check.__module__}.{check.__name__}"
            if _OWNERS.setdefault(code, name) != name:
                raise ValueError(f'The code "{code}" already has a check: {_OWNERS[code]}.')
            self.registered[code] = check, task
            return check

        return register

    def run(
        self, checked: _Checked, task: object = None, model: str | None = None
    ) -> tuple[list[Finding], list[Check]]:
        """The findings, and the checks that applied and found nothing."""
        findings: list[Finding] = []
        quiet: list[Check] = []
        for code in sorted(self.registered, key=list(CODES).index):
            check, tasks = self.registered[code]
            try:
                remarks = check(checked) if isinstance(task, tasks) else None
            except CannotCheck as reason:
                quiet.append(Check(code=code, reason=str(reason)))
            except Exception as error:
                if os.environ.get(DEBUG):
                    raise
                quiet.append(Check(code=code, reason=f"It raised {describe_error(error)}"))
            else:
                if not self._may_void and any(remark.voids for remark in remarks or ()):
                    raise ValueError(f'"{code}" voids a score, which only a data check may do.')
                findings += [remark.finding(code, model) for remark in remarks or ()]
                quiet += [Check(code=code)] if remarks == [] else []
        return findings, quiet


@dataclass(frozen=True, eq=False)
class Evaluated:
    """The input of a model check: one model that ran, with its experiment and results."""

    name: str
    experiment: "Experiment"
    dataset: DatasetResult
    run: "Run"

    @property
    def model(self) -> "Model":
        return self.experiment.models[self.name]

    @property
    def result(self) -> ModelResult:
        return self.dataset.models[self.name]

    @property
    def metric(self) -> "Metric":
        return self.experiment.metrics[0]


# Checks on a dataset and its splits. No model of the study is fitted for them. Only these may void
# a score, since `fit` and `export` run no others.
data_check = Checks["Experiment"](may_void=True)
# Checks on one model's configuration and results.
model_check = Checks[Evaluated]()
