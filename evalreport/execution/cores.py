"""The cores on which fits run: the build's own process, or a worker process.

The code for fits is imported late, since a worker that only draws charts has no use for pandas.
"""

from __future__ import annotations

import importlib
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from threadpoolctl import ThreadpoolController

from evalreport.core.files import draft
from evalreport.execution.process import Lost, Process, WarmUp

if TYPE_CHECKING:
    from evalreport.execution.fits import Fit, Outcome, Workload
    from evalreport.execution.worker import Worker

_T = TypeVar("_T")


def warm_up_fits() -> None:
    """Imports what most fits need."""
    importlib.import_module("evalreport.execution.worker")
    importlib.import_module("sklearn.linear_model")


def thread_pools() -> ThreadpoolController:
    """The native libraries' thread pools. The search is slow, so only an import repeats it."""
    return _find_thread_pools(tuple(sys.modules))


@lru_cache(maxsize=1)
def _find_thread_pools(imported: tuple[str, ...]) -> ThreadpoolController:
    return ThreadpoolController()


@dataclass(frozen=True)
class _Mapped:
    """A value in a file. It is unpickled as that value, with its arrays mapped read-only."""

    path: Path

    def __reduce__(self) -> tuple[object, ...]:
        import joblib

        return joblib.load, (self.path, "r")


class MappedFiles(ExitStack):
    """Temporary files through which workers share a large dataset, as joblib's own pools do."""

    def __init__(self) -> None:
        super().__init__()
        self._files: dict[str, _Mapped] = {}
        self._lock = threading.Lock()

    def stand_in(self, key: str, value: object) -> object:
        """What to send in a value's place: the value itself, where there is no room for a file."""
        import joblib

        with self._lock:
            if key not in self._files:
                try:
                    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
                    path = Path(self.enter_context(folder), key)
                    with draft(path.parent, (), durable=False) as whole:
                        joblib.dump(value, whole)
                        self._files[key] = _Mapped(whole.replace(path))
                except OSError:
                    return value
            return self._files[key]


class Core(Process):
    """One core, in a worker process that gets a dataset once."""

    _holds: tuple[int, str] | None = None

    def __init__(self, files: MappedFiles | None = None) -> None:
        super().__init__()
        self._files = files

    def batch_seconds(self, share: float) -> float:
        """The seconds of work that make a batch worth sending, given this core's `share` of all."""
        return 0.15

    def fitting(self) -> AbstractContextManager[None]:
        """A context that the thread which feeds this core holds while it runs fits."""
        return nullcontext()

    def compute(self, function: Callable[..., _T], *arguments: object) -> _T:
        """Calls a function of our own, which is safe to run here if the worker is lost."""
        try:
            self.start()
            return self.call(function, *arguments)
        except Lost:
            return function(*arguments)

    def run(self, workload: Workload, fits: Sequence[Fit]) -> list[Outcome]:
        """An outcome for each fit, in order. It may stop after one that is fatal."""
        from evalreport.execution.fits import FitError

        if len(fits) > 1 and workload.timeout is None:
            # If the batch is lost, the fit that did it shows itself when they run one by one.
            with suppress(Lost):
                return self._run(workload, fits, None)
        outcomes: list[Outcome] = []
        for fit in fits:
            limit = workload.time_limit(fit)
            try:
                outcomes += self._run(workload, [fit], limit)
            except Lost as lost:
                outcomes.append(FitError(str(lost), fatal=True))
            except TimeoutError:
                message = f"A fit was stopped at the timeout of {limit:g} s."
                outcomes.append(FitError(message, fatal=True))
            if isinstance(outcomes[-1], FitError) and outcomes[-1].fatal:
                break
        return outcomes

    def _run(self, workload: Workload, fits: Sequence[Fit], limit: float | None) -> list[Outcome]:
        from evalreport.execution import worker

        self.start()
        if self._holds != (self.lives, workload.token):
            sent: object = workload
            if workload.is_large:
                # It may hold the chart renderer, or what other datasets' fits left behind.
                self.restart()
                sent = self._files.stand_in(workload.token, workload) if self._files else sent
            self.call(worker.hold, sent)
            self._holds = self.lives, workload.token
        if limit is not None:
            self.call(worker.import_code, fits[0])
        return self.call(worker.run_held, fits, timeout=limit)


class OwnCore(Core):
    """The build's own process, for fits that are safe there. The others go to a worker."""

    _worker: Worker | None = None

    def ready(self, warm_up: WarmUp) -> bool:
        return True

    def compute(self, function: Callable[..., _T], *arguments: object) -> _T:
        return function(*arguments)

    @contextmanager
    def fitting(self) -> Iterator[None]:
        try:
            with thread_pools().limit(limits=1):
                yield
        finally:
            self._worker = None

    def run(self, workload: Workload, fits: Sequence[Fit]) -> list[Outcome]:
        from evalreport.execution.worker import Worker

        if not all(map(workload.is_safe, fits)):
            return super().run(workload, fits)
        if self._worker is None or self._worker.workload is not workload:
            self._worker = Worker(workload)
        return self._worker.run(fits)
