"""Expands a grid or random search into parameter candidates, in scikit-learn's order."""

import math
import warnings
from collections.abc import Mapping
from typing import Any

import scipy

from evalreport.core import limits
from evalreport.core.errors import Refused
from evalreport.learners.learner import Candidate
from evalreport.study.problems import Problems
from evalreport.study.schema.models import RangeSpec, SearchSpec
from evalreport.study.sizes import count_candidates
from evalreport.study.validation import validate


def candidates_of(search: SearchSpec, seed: int, problems: Problems) -> list[Candidate]:
    """A search's candidates. An invalid random space is reported to `problems`, and gives none."""
    from sklearn.model_selection import ParameterGrid, ParameterSampler

    if search.grid is not None:
        advice = "Use fewer values, or a random search."
        limits.check(
            count_candidates(search), limits.CANDIDATES, "has {} candidates", advice, "grid"
        )
        return list(ParameterGrid(search.grid))
    before = len(problems)
    space = {}
    for key, raw in (search.random or {}).items():
        with problems.at("random", key).catching():
            space[key] = _choices(raw, problems.at("random", key))
    if len(problems) > before:
        return []
    listed = all(isinstance(choices, list) for choices in space.values())
    if listed and math.prod(map(len, space.values())) >= 2**31:
        raise Refused("has too many combinations to draw from. Use ranges.", "random")
    with warnings.catch_warnings():
        # Asking for more candidates than there are just gives them all.
        warnings.simplefilter("ignore")
        drawn = list(ParameterSampler(space, search.candidates, random_state=seed))
    return [{key: getattr(v, "item", lambda v=v: v)() for key, v in row.items()} for row in drawn]


def is_whole(span: Mapping[str, Any]) -> bool:
    """Whether a range is of integers: both bounds are written as ints, and it is not 0 to 1."""
    low, high = span["low"], span["high"]
    return isinstance(low, int) and isinstance(high, int) and (low, high) != (0, 1)


class _WholeLogUniform:
    """A log-uniform distribution of integers, with the `rvs` that `ParameterSampler` calls."""

    def __init__(self, low: int, high: int) -> None:
        self._continuous = scipy.stats.loguniform(low, high + 1)

    def rvs(self, random_state: Any) -> int:
        return int(self._continuous.rvs(random_state=random_state))


def _choices(raw: Any, problems: Problems) -> Any:
    """What one parameter is drawn from: its list of values, or a distribution over its range."""
    if isinstance(raw, list) and raw:
        return raw
    if not isinstance(raw, dict):
        raise Refused("must be an array of values, or a range: { low = ..., high = ... }.")
    before = len(problems)
    span = validate(RangeSpec, raw, problems)
    if span is None or len(problems) > before:
        return None
    low, high = raw["low"], raw["high"]
    if max(abs(low), abs(high)) > 1e15:
        raise Refused("must lie within ±1e15.")
    if is_whole(raw):
        return _WholeLogUniform(low, high) if span.log else scipy.stats.randint(low, high + 1)
    return scipy.stats.loguniform(low, high) if span.log else scipy.stats.uniform(low, high - low)
