"""The check for a search whose best value is at the edge of the range that it tried."""

import re

from evalreport.analysis.checks.check import Evaluated, Remarks, model_check, note
from evalreport.core import internals
from evalreport.learners.learner import Learner
from evalreport.learners.pipeline import Pipeline
from evalreport.results.rounding import number
from evalreport.results.search import Search

# Names of parameters that are counts, and so cannot go below 1.
_COUNTS = re.compile(
    r"(^|[._])((n|num|max|min)_(?!.*(weight|gain|impurity|delta))|k$|k_|degree|depth|iterations)"
)
# The edge must beat its neighbour by this share of the inner folds' standard deviation.
_GAIN = 0.1


@model_check("search-at-edge")
def search_at_edge(evaluated: Evaluated) -> Remarks:
    model, search = evaluated.model, evaluated.result.search
    if search is None or model.tuning is None:
        return None
    if not search.alike:
        return _winners_at_edge(search, model.learner)
    oriented, remarks = model.tuning.metric.oriented, []
    for key, chosen in search.recommended.items():
        tried = [(c.params[key], c) for c in search.candidates if key in c.params]
        best: dict[float, tuple[float, float]] = {}
        for value, candidate in tried:
            if type(value) in (int, float) and candidate.score is not None:
                assert isinstance(value, int | float)
                scored = oriented(candidate.score), candidate.spread or 0.0
                best[value] = max(best.get(value, scored), scored)
        values = sorted(best)
        if len(values) < 3 or chosen not in (values[0], values[-1]):
            continue
        largest = chosen == values[-1]
        edge, inner = values[::-1][:2] if largest else values[:2]
        # None (no limit) or a failed candidate may already cover the larger values.
        beyond = largest and any(v is None or c.score is None for v, c in tried if v not in values)
        gain, spread = best[edge][0] - best[inner][0], best[edge][1]
        if (
            gain > _GAIN * spread
            and not beyond
            and not _is_bound(model.learner, key, edge, largest)
        ):
            end, more = ("largest", "larger") if largest else ("smallest", "smaller")
            remarks.append(
                note(
                    f"The search does best at {key} = {edge:g}, the {end} value tried, by "
                    f"{number(gain)} over {inner:g}. Add {more} values."
                )
            )
    return remarks


def _winners_at_edge(search: Search, learner: Learner) -> Remarks:
    """Remarks on an edge that every split chose, for searches whose scores cannot be compared."""
    remarks = []
    for key, chosen in search.recommended.items():
        tried = [c.params[key] for c in search.candidates if key in c.params]
        values = sorted({v for v in tried if isinstance(v, int | float) and type(v) is not bool})
        if len(values) < 3 or any(winner.get(key) != chosen for winner in search.chosen):
            continue
        for edge, largest in (values[0], False), (values[-1], True):
            # A value such as None (no limit) may already cover the larger values.
            beyond = largest and any(value not in values for value in tried)
            if chosen == edge and not beyond and not _is_bound(learner, key, edge, largest):
                end, more = ("largest", "larger") if largest else ("smallest", "smaller")
                text = f"The search always chose {key} = {edge:g}, the {end} value tried."
                remarks.append(note(f"{text} Add {more} values."))
    return remarks


def _is_bound(learner: Learner, key: str, value: float, largest: bool) -> bool:
    """Whether `value` is the parameter's largest, or smallest, valid value."""
    if not largest and (value == 0 or (value == 1 and _COUNTS.search(key))):
        return True
    if not isinstance(learner, Pipeline):
        return False
    index, parameter = learner.locate(key)
    kind = learner.code.find(learner.parts[index].estimator)
    return internals.is_limit(kind, parameter, value, upper=largest)
