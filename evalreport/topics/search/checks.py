"""Checks on tuning: a best value at the edge of a search, and rivals that were tuned unequally."""

import re

from evalreport.analysis.checks.check import Evaluated, Remarks, model_check, note
from evalreport.core import internals
from evalreport.execution.experiment import Model
from evalreport.learners.learner import Learner
from evalreport.learners.pipeline import Pipeline
from evalreport.results.base import BASELINE
from evalreport.results.rounding import number
from evalreport.results.search import Search
from evalreport.results.wording import joined, quoted

# Names of parameters that are counts, and so cannot go below 1.
_COUNTS = re.compile(
    r"(^|[._])((n|num|max|min)_(?!.*(weight|gain|impurity|delta))|k$|k_|degree|depth|iterations)"
)
# The edge must beat its neighbour by this share of the inner folds' standard deviation.
_GAIN = 0.1
# With fewer values than this, each is at an edge.
_FEWEST_VALUES = 3
_UNEQUAL = {
    "search": "Its parameters were not tuned, unlike those of {}, so the comparison may be unfair "
    "to it. Give it a search too.",
    "threshold": "Its threshold was not tuned, unlike that of {}, so the comparison may be unfair "
    "to it. Give it threshold.tune too.",
}


@model_check("search-at-edge")
def search_at_edge(evaluated: Evaluated) -> Remarks:
    model, search = evaluated.model, evaluated.result.search
    if search is None or model.tuning is None:
        return None
    if not any(len(_numbers(search, key)) >= _FEWEST_VALUES for key in search.recommended):
        return None
    if not search.alike:
        return _winners_at_edge(search, model.learner)
    metric, remarks = model.tuning.metric, []
    where = "Averaged over the splits" if len(search.chosen) > 1 else "In its one split"
    for key, chosen in search.recommended.items():
        tried = [(c.params[key], c) for c in search.candidates if key in c.params]
        best: dict[float, tuple[float, float]] = {}
        for value, candidate in tried:
            if type(value) in (int, float) and candidate.score is not None:
                assert isinstance(value, int | float)
                scored = metric.oriented(candidate.score), candidate.spread or 0.0
                best[value] = max(best.get(value, scored), scored)
        values = sorted(best)
        if len(values) < _FEWEST_VALUES or chosen not in (values[0], values[-1]):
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
                    f"{where}, the search does best at {key} = {edge:g}, the {end} value tried: "
                    f"{metric.info.spoken} is {number(gain)} better than at {inner:g}. "
                    f"Add {more} values."
                )
            )
    return remarks


def _numbers(search: Search, key: str) -> list[float]:
    """The numeric values that a search tried for a parameter, in order."""
    tried = (candidate.params.get(key) for candidate in search.candidates)
    return sorted({v for v in tried if isinstance(v, int | float) and type(v) is not bool})


def _winners_at_edge(search: Search, learner: Learner) -> Remarks:
    """Remarks on an edge that every fit chose, for searches whose scores cannot be compared."""
    winners = search.chosen if search.refit is None else [*search.chosen, search.refit]
    remarks = []
    for key, chosen in search.recommended.items():
        tried = [c.params[key] for c in search.candidates if key in c.params]
        values = _numbers(search, key)
        if len(values) < _FEWEST_VALUES or any(winner.get(key) != chosen for winner in winners):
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


@model_check("untuned-rival")
def untuned_rival(evaluated: Evaluated) -> Remarks:
    """A note on a model that is not shown to beat a rival that had more tuning."""
    name, model, dataset = evaluated.name, evaluated.model, evaluated.dataset
    if not isinstance(model.learner, Pipeline) or name == dataset.baseline:
        return None
    traits = model.learner.traits
    lacks_search = traits.tunable and not _is_searched(model)
    lacks_threshold = (traits.probabilities or traits.scores) and not model.has_threshold
    metrics = {metric.name: metric for metric in evaluated.experiment.named_metrics}
    # By what the model lacks: each rival that has it, and whether the model beats it throughout.
    beats: dict[str, dict[str, bool]] = {"search": {}, "threshold": {}}
    for pair in (*dataset.comparisons, *dataset.undeclared):
        if name not in (pair.a, pair.b) or pair.difference is None:
            continue
        seen = pair.seen_from(name)
        rival = evaluated.experiment.models[seen.b]
        if seen.b == BASELINE or _are_twins(model, rival):
            continue
        has_threshold = bool(rival.tuning and rival.tuning.threshold_metric)
        unequal = {
            "search": lacks_search and _is_searched(rival),
            "threshold": lacks_threshold
            and has_threshold
            and metrics[seen.metric].needs == "values",
        }
        for kind in filter(unequal.get, unequal):
            beats[kind][seen.b] = beats[kind].get(seen.b, True) and seen.verdict == "better"
    remarks = []
    for kind, rivals in beats.items():
        if unbeaten := [rival for rival, is_beaten in rivals.items() if not is_beaten]:
            names = joined([*map(quoted, unbeaten)], "models")
            remarks.append(note(_UNEQUAL[kind].format(names), unbeaten))
    return remarks if any(beats.values()) else None


def _is_searched(model: Model) -> bool:
    if model.members:
        return any(map(_is_searched, model.members.values()))
    is_trained = model.learner.trains
    return len(model.candidates) > 1 or (is_trained and model.learner.traits.tunes_itself)


def _are_twins(model: Model, rival: Model) -> bool:
    """Whether two models have the same steps and features, so that tuning is what is tested."""
    first, second = model.learner, rival.learner
    if not (isinstance(first, Pipeline) and isinstance(second, Pipeline)):
        return False
    steps = [[part.estimator for part in learner.parts] for learner in (first, second)]
    return steps[0] == steps[1] and first.features == second.features
