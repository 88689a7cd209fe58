"""The cores that a build may use. None is started, or even imported, until it is needed."""

from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evalreport.engine.executor import Executor, Local


class Cores(ExitStack):
    """`jobs` counts this machine's, by default all. With a `scheduler`, fits go to its cluster."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        super().__init__()
        self._jobs, self._scheduler = jobs, scheduler

    @cached_property
    def local(self) -> "Local":
        from evalreport.engine.executor import Local

        return self.enter_context(Local(self._jobs))

    @cached_property
    def for_fits(self) -> "Executor[Any]":
        if self._scheduler is None:
            return self.local
        from evalreport.engine.cluster import connect

        return self.enter_context(connect(self._scheduler))
