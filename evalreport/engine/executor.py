"""Keeps a number of places busy, with a thread to feed each."""

import math
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Self, TypeVar

from evalreport.engine.places import Apart, Home, Place

_T = TypeVar("_T")
# A worker takes seconds to start, so the first waits for this much work, and later ones longer.
_PATIENCE = 0.2


class Executor:
    """The first place must always be ready. The others are started once work piles up."""

    def __init__(self, places: Sequence[Place]) -> None:
        self._places = places
        self._busy = 0.0

    @classmethod
    def local(cls, jobs: int) -> Self:
        return cls([Home(), *(Apart() for _ in range(jobs - 1))])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for place in self._places:
            place.close()

    def drain(
        self, waiting: Callable[[], bool], work: Callable[[Place], Iterator[_T]]
    ) -> Iterator[_T]:
        """Runs `work` on each place while anything is `waiting`, and yields what they yield.

        The calling thread only waits, so Ctrl-C reaches it even during a long fit.
        """
        events: queue.SimpleQueue[tuple[_T] | BaseException | None] = queue.SimpleQueue()
        drained, stopped, since = threading.Event(), threading.Event(), time.monotonic()

        def feed(rank: int, place: Place) -> None:
            try:
                while not place.ready():
                    busy = self._busy + time.monotonic() - since
                    if waiting() and busy > _PATIENCE * math.log2(rank + 1):
                        place.warm()
                    if drained.wait(0.03):
                        return
                with place.working():
                    for result in work(place):
                        events.put((result,))
                        if stopped.is_set():
                            break
                drained.set()
            except BaseException as error:
                events.put(error)
            finally:
                events.put(None)

        for rank, place in enumerate(self._places):
            threading.Thread(target=feed, args=(rank, place), daemon=True).start()
        try:
            for _ in self._places:
                while (event := events.get()) is not None:
                    if isinstance(event, BaseException):
                        raise event
                    yield event[0]
        finally:
            drained.set()
            stopped.set()
            self._busy += time.monotonic() - since
