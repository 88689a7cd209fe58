"""The cores that a build may use, with a thread to feed each."""

import math
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from typing import TypeVar

from evalreport.core.errors import InputError, Problem
from evalreport.execution.cores import Core, MappedFiles, OwnCore
from evalreport.execution.process import Lost, WarmUp, quietly

_T = TypeVar("_T")
_R = TypeVar("_R")
# A worker takes about this long to start, which must be worth it: more so for each further one.
_SECONDS_TO_START = 2.0
_SECONDS_TO_JUDGE = 0.5
_LARGEST_SHARE = 8


class Pool(ExitStack):
    """`jobs` cores of this machine, by default all. With a `scheduler`, fits go to its cluster.

    No core is started until it is needed.
    """

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        super().__init__()
        if jobs is not None and jobs < 1 and jobs != -1:
            message = f"must be at least 1, or -1 for all, not {jobs}."
            raise InputError([Problem("", "jobs", message)])
        self.jobs, self._scheduler = None if jobs == -1 else jobs, scheduler
        self._busy: dict[WarmUp, float] = {}
        self._relieved: set[WarmUp] = set()
        self._feeders: dict[threading.Thread, threading.Event] = {}

    def join(self) -> None:
        """Stops the threads of a closed pool. After Ctrl-C, one may first have to end a fit."""
        for stopped in self._feeders.values():
            stopped.set()
        for thread in filter(threading.Thread.is_alive, self._feeders):
            thread.join()

    @cached_property
    def local(self) -> Sequence[Core]:
        """This machine's cores. The first is the build's own process."""
        from loky import cpu_count

        files, count = self.enter_context(MappedFiles()), self.jobs or cpu_count()
        return self._closing([OwnCore(files), *(Core(files) for _ in range(count - 1))])

    @cached_property
    def for_fits(self) -> Sequence[Core]:
        """The cores that run fits: the cluster's if there is one, and else this machine's."""
        if self._scheduler is None:
            return self.local
        from evalreport.execution.cluster import connect

        return self._closing(connect(self._scheduler))

    def head_start(self, *warm_ups: WarmUp) -> None:
        """Starts `warm_ups`, such as imports, in the first worker process if there is one."""
        for core in self.local[1:2]:
            for warm_up in warm_ups:
                core.warm(warm_up)

    def relieve(self, warm_up: WarmUp) -> None:
        """Starts a worker that takes this process's place in each `map` with this warm-up.

        It is for work that holds the GIL, which here would keep the other cores from being fed.
        """
        if len(self.local) > 1:
            self._relieved.add(warm_up)
            self._relief.warm(warm_up)

    @cached_property
    def _relief(self) -> Core:
        return self._closing([Core()])[0]

    def call_apart(self, function: Callable[[], _R]) -> _R:
        """Calls a function in a worker: the one that had the head start."""
        return Core.compute(self.local[:2][-1], function)

    def attempt(self, function: Callable[..., _R], *arguments: object) -> _R | None:
        """Calls a function in a worker of its own. None if it raises, or takes the worker down."""
        with suppress(Lost, RuntimeError, OSError), closing(Core()) as core:
            core.start()
            result: _R = core.call(quietly, function, *arguments)
            return result
        return None

    def map(
        self, function: Callable[[_T], _R], items: Iterable[_T], warm_up: WarmUp
    ) -> Iterator[tuple[_T, _R]]:
        """Calls a function on each item across the cores. Yields items and results in any order."""
        pending, lock = deque(items), threading.Lock()

        def take() -> list[_T]:
            with lock:
                share = math.ceil(len(pending) / (2 * len(self.local)))
                return [pending.popleft() for _ in range(min(share, _LARGEST_SHARE))]

        def work(core: Core) -> Iterator[tuple[_T, _R]]:
            while share := take():
                yield from zip(share, core.compute(_call_on_all, function, share), strict=True)

        if not pending:
            return iter(())
        cores = [*self.local]
        if warm_up in self._relieved:
            cores[:2] = cores[1], self._relief
        return self.drain(cores, pending.__len__, work, warm_up)

    def drain(
        self,
        cores: Sequence[Core],
        waiting: Callable[[], int],
        work: Callable[[Core], Iterator[_T]],
        warm_up: WarmUp,
    ) -> Iterator[_T]:
        """Runs `work` on each core while any items are `waiting`, and yields what they yield.

        The first core starts at once, and the others once work piles up. The calling thread only
        waits, so Ctrl-C reaches it even during a long fit.
        """
        events: queue.SimpleQueue[tuple[_T] | BaseException | None] = queue.SimpleQueue()
        drained, stopped = threading.Event(), threading.Event()
        start, before, total = time.monotonic(), self._busy.get(warm_up, 0), waiting()

        def piles_up(rank: int) -> bool:
            spent, left = time.monotonic() - start, waiting()
            ahead = spent * left / max(total - left, 1) if spent > _SECONDS_TO_JUDGE else 0
            return left > 0 and max(before + spent, ahead) > _SECONDS_TO_START * math.log2(rank + 1)

        def feed(rank: int, core: Core) -> None:
            try:
                while not core.ready(warm_up):
                    if piles_up(rank):
                        core.warm(warm_up)
                    if drained.wait(0.01) or stopped.is_set():
                        return
                for result in work(core):
                    events.put((result,))
                    if stopped.is_set():
                        break
                drained.set()
            except BaseException as error:
                events.put(error)
            finally:
                events.put(None)

        self._feeders = {t: event for t, event in self._feeders.items() if t.is_alive()}
        for rank, core in enumerate(cores):
            thread = threading.Thread(target=feed, args=(rank, core), daemon=True)
            self._feeders[thread] = stopped
            thread.start()
        try:
            for _ in cores:
                while (event := events.get()) is not None:
                    if isinstance(event, BaseException):
                        raise event
                    yield event[0]
        finally:
            drained.set()
            stopped.set()
            self._busy[warm_up] = before + time.monotonic() - start

    def _closing(self, cores: Sequence[Core]) -> Sequence[Core]:
        for core in cores:
            self.callback(core.close)
        return cores


def _call_on_all(function: Callable[[_T], _R], items: Sequence[_T]) -> list[_R]:
    return [function(item) for item in items]
