"""Paths: candidates of a search that one fit can serve, as tidymodels does with sub-models."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any, NamedTuple

from evalreport.learners.libraries import library_of
from evalreport.learners.libraries.library import Rows


class Submodel(NamedTuple):
    """What stands for a fitted candidate, with about the seconds that it would take alone.

    `shared_seconds` is the part of its prediction's time that was spent once for the whole path.
    """

    estimator: Any
    seconds: float
    shared_seconds: float = 0.0


class Path(ABC):
    """Candidates that differ only in `params`, and that one fit can serve."""

    @property
    @abstractmethod
    def params(self) -> tuple[str, ...]: ...

    def branch(self, params: Mapping[str, Any]) -> object:
        """What else candidates must share, or None if one with these parameters is fitted alone."""
        return ()

    @abstractmethod
    def fit(self, estimators: Sequence[Any], rows: Rows, test: Any) -> Sequence[Submodel | None]:
        """For each unfitted estimator, what predicts `test` as its own fit would, or else None."""


@dataclass(frozen=True)
class Sizes(Path):
    """An ensemble whose first members are the smaller one. `cut` keeps so many of a fitted one's.

    `alone` says which other parameters make the members depend on their number.
    """

    size: str
    cut: Callable[[Any, int], Any]
    alone: Callable[[Mapping[str, Any]], object] = lambda _: False

    @property
    def params(self) -> tuple[str, ...]:
        return (self.size,)

    def branch(self, params: Mapping[str, Any]) -> object:
        size = params.get(self.size)
        return () if type(size) is int and size > 0 and not self.alone(params) else None

    def fit(self, estimators: Sequence[Any], rows: Rows, test: Any) -> Sequence[Submodel]:
        library = library_of(estimators[0])
        sizes = [library.params(estimator)[self.size] for estimator in estimators]
        whole, start = estimators[sizes.index(max(sizes))], perf_counter()
        library.fit(whole, rows)
        # One that stopped by itself took no longer for being allowed more.
        seconds, grown = (
            perf_counter() - start,
            min(getattr(whole, "n_iter_", max(sizes)), max(sizes)),
        )
        return [Submodel(self.cut(whole, size), seconds * min(size / grown, 1)) for size in sizes]


class Asked:
    """A fitted estimator whose predictions all get some `options`, such as a number of rounds."""

    def __init__(self, estimator: Any, **options: Any) -> None:
        self._estimator, self._options = estimator, options

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._estimator, name)
        return (lambda x: found(x, **self._options)) if callable(found) else found
