"""Gets the candidates of a search over ensemble size by truncating one fit of the largest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from evalreport.learners.libraries import library_of
from evalreport.learners.libraries.library import Rows, SharedFit, Submodel


@dataclass(frozen=True)
class Sizes(SharedFit):
    """Shares one fit among candidates that differ in `size`, the count of members or rounds.

    `cut(ensemble, n)` keeps the first n members. `alone(params)` is true if truncation would not
    equal a smaller fit, so the candidate must be fitted alone.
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
        seconds = perf_counter() - start
        # An ensemble that stopped early took no longer for being allowed more rounds.
        grown = min(getattr(whole, "n_iter_", max(sizes)), max(sizes))
        return [Submodel(self.cut(whole, size), seconds * min(size / grown, 1)) for size in sizes]


class WithOptions:
    """A fitted estimator whose methods all get `options`, such as a number of rounds."""

    def __init__(self, estimator: Any, **options: Any) -> None:
        self._estimator, self._options = estimator, options

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._estimator, name)
        return (lambda x: attribute(x, **self._options)) if callable(attribute) else attribute
