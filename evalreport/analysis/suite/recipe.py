"""How a suite's score is made: from which datasets, with what weights, and by which average."""

import math
import re
from collections.abc import Mapping

from evalreport.analysis.suite.evidence import Evidence
from evalreport.core.errors import Refused
from evalreport.data.scores.groups import StatedWeight
from evalreport.data.scores.names import words_of
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.scores import MetricInfo
from evalreport.results.suite import Average, Suite
from evalreport.results.wording import joined, quoted
from evalreport.study.schema.suite import SuiteSpec
from evalreport.tasks import task_named

# By dataset and model.
_Scores = Mapping[str, Mapping[str, float]]
# What the name of a study's own loss says of it. The size of its values cannot say, since that
# changes with their unit.
_RATE = re.compile(r"(?i)\b(rates?|percent\w*|pct|wer|cer|ter|s?mape|mase|wape|brier|log ?loss)\b")
_WITH_UNITS = re.compile(
    r"(?i)\b(r?mse|mae|crps|(squared|absolute) error|cost|price|usd|dollars?|cents|latency|"
    r"duration|seconds|secs|ms|(run)?time|tokens|perplexity|ppl)\b"
)
_PERCENT = 100
# Marks that reach this many times as high are on another scale, as 1 to 5 is beside passes.
_OTHER_SCALE = 3
# The losses of a regression that do not grow with its target's units.
_RELATIVE = {
    "mean_absolute_percentage_error",
    "mean_squared_log_error",
    "root_mean_squared_log_error",
    "mean_gamma_deviance",
    "mase",
    "wape",
}


def recipe(
    spec: SuiteSpec, datasets: Mapping[str, DatasetResult], evidence: Mapping[str, Evidence]
) -> Suite:
    """A suite with no models yet. Raises `Refused` if the datasets' scores have no one average."""
    stated = {name: part.stated_weight for name, part in evidence.items() if part.stated_weight}
    weights, weighting = _weights(spec, datasets, stated)
    datasets = {name: datasets[name] for name in weights}
    first = next(iter(datasets.values()))
    check_primaries({name: d.metrics[d.primary_metric] for name, d in datasets.items()})
    baselines = {dataset.baseline for dataset in datasets.values()}
    has_guess = all(BASELINE in dataset.models for dataset in datasets.values())
    baseline = first.baseline if len(baselines) == 1 else BASELINE if has_guess else None
    has_baseline = all(dataset.primary(baseline).value for dataset in datasets.values())
    marks = {n: top for n in datasets if (top := evidence[n].largest_mark) is not None}
    average = spec.average or _average(datasets, weights, marks, has_baseline=has_baseline)
    if average == "skill" and not has_baseline:
        raise Refused(
            "the skill needs one baseline with a score above 0 on every dataset. Name one, or set "
            '[suite] average = "geometric_mean".'
        )
    costs = {dataset.cost_metric for dataset in datasets.values()}
    cost = first.cost_metric if len(costs) == 1 else None
    return Suite(
        metric=first.primary_metric,
        average=average,
        info=averaged(first.metrics[first.primary_metric], average),
        confidence=max(dataset.confidence for dataset in datasets.values()),
        weights=weights,
        weighting=weighting,
        baseline=baseline,
        cost_metric=cost,
        models={},
    )


def check_primaries(primaries: Mapping[str, MetricInfo]) -> None:
    """Raises `Refused` unless the datasets' primary metrics are one that can be averaged."""
    (first, info), *others = primaries.items()
    for name, other in others:
        if _identity(other) != _identity(info):
            raise Refused(
                f"a suite needs one primary metric, and {quoted(first)} has {info.title} where "
                f"{quoted(name)} has {other.title}. Put the same one first in their metrics, or "
                "give one of them the weight 0 in [suite]. If it is one score under two names, "
                'keep one metric, and give each dataset its column = "NAME".'
            )
    if info.ideal is not None:
        raise Refused(
            f"{info.title} is best at {info.ideal:g}, so its errors would cancel in a suite. Put "
            "another metric first."
        )


def _identity(info: MetricInfo) -> tuple[object, ...]:
    # A pass rate and a mean mark are one column of grades, whose weighting a log may state.
    return info.title, info.higher_is_better, info.params.get("pass_at")


def _weights(
    spec: SuiteSpec, datasets: Mapping[str, DatasetResult], stated: Mapping[str, StatedWeight]
) -> tuple[dict[str, float], str]:
    """Each dataset's share, and the words for it."""
    groups = {share.group for share in stated.values()}
    if isinstance(spec.weights, dict):
        weights, words = {name: spec.weights[name] for name in datasets}, "by the study's weights"
    elif spec.weights == "rows":
        weights = {name: dataset.rows for name, dataset in datasets.items()}
        words = "by their items" if all(d.graded for d in datasets.values()) else "by their rows"
    elif spec.weights is None and len(stated) == len(datasets) and len(groups) == 1:
        weights = {name: stated[name].weight for name in datasets}
        words = f"as the logs weigh them in the group {quoted(groups.pop())}"
    else:
        weights, words = dict.fromkeys(datasets, 1.0), "equally"
    most = max(weights.values())
    total = sum(weight / most for weight in weights.values())
    shares = {name: weight / most / total for name, weight in weights.items() if weight}
    return shares, "equally" if len(set(shares.values())) == 1 else words


def _average(
    datasets: Mapping[str, DatasetResult],
    weights: Mapping[str, float],
    largest_marks: Mapping[str, float],
    *,
    has_baseline: bool,
) -> Average:
    """The mean of scores on one scale. A loss with units is averaged as ratios.

    Raises `Refused` if the scales differ, or if it is unknown whether a loss has units and that
    decides which model leads.
    """
    first = next(iter(datasets.values()))
    info = first.metrics[first.primary_metric]
    scores = {
        name: {m: value for m in dataset.models if (value := dataset.primary(m).value) is not None}
        for name, dataset in datasets.items()
    }
    values = [value for by_model in scores.values() for value in by_model.values()]
    is_own = first.graded or info.builtin in (None, "cost")
    has_units = not all(task_named(dataset.task).unitless for dataset in datasets.values())
    words = words_of(f"{first.primary_metric} {info.title}")
    is_rate, names_units = _RATE.search(words), _WITH_UNITS.search(words)
    if not info.higher_is_better and min(values, default=0) >= 0 and info.worst != 1:
        by_ratios: Average = "skill" if has_baseline else "geometric_mean"
        if has_units and info.builtin not in _RELATIVE:
            return by_ratios
        if is_own and not is_rate and names_units:
            return by_ratios
        if is_own and not is_rate and all(values):
            _check_leader(scores, weights, info, by_ratios)
            if max(values, default=0) > _PERCENT:
                return by_ratios
    if is_own and min(values, default=0) < 0 and max(values) <= 0 and names_units:
        raise Refused(
            f"{quoted(info.title)} is a negated loss with units, so the largest would decide a "
            'mean. Save it without its sign or, if it has one scale, set [suite] average = "mean".'
        )
    if is_own:
        _check_scales(scores, {} if is_rate else largest_marks, info, has_units=has_units)
    return "mean"


def _check_leader(
    scores: _Scores, weights: Mapping[str, float], info: MetricInfo, by_ratios: Average
) -> None:
    """Raises `Refused` if a loss has another leader by its mean than by its geometric mean."""
    whole = sorted(set.intersection(*map(set, scores.values())))
    leaders = {
        min(whole, key=lambda m: sum(weights[n] * scale(scores[n][m]) for n in scores), default="")
        for scale in (float, math.log)
    }
    if len(leaders) > 1:
        raise Refused(
            f"which model leads depends on how {quoted(info.title)} is averaged. If it is a rate, "
            'or on one scale for all datasets, set [suite] average = "mean". If it has each '
            f'dataset\'s own units, set [suite] average = "{by_ratios}".'
        )


def _check_scales(
    scores: _Scores, largest_marks: Mapping[str, float], info: MetricInfo, *, has_units: bool
) -> None:
    """Raises `Refused` if a study's own scores are not plainly on one scale."""
    tops = {name: max(map(abs, by.values())) for name, by in scores.items() if by}
    large = [name for name, top in tops.items() if top > 1]
    is_mixed = large and (has_units or len(large) < len(tops))
    if largest_marks.keys() >= tops.keys():
        # Marks show their scale far better than their means do.
        least = max(min(largest_marks.values()), 1)
        large = [name for name in tops if largest_marks[name] >= _OTHER_SCALE * least]
        is_mixed = large
    if is_mixed:
        raise Refused(
            f"{quoted(info.title)} runs far higher on {joined([*map(quoted, large)], 'datasets')}"
            ", so the datasets may not share a scale, and the largest scores would decide a mean. "
            'Bring them to one scale or, if they share one, set [suite] average = "mean".'
        )


def averaged(info: MetricInfo, average: Average) -> MetricInfo:
    """The title, direction and meaning of an average of a metric over datasets."""
    is_passed = info.builtin == "pass_rate" and info.title in ("passed", "pass", "correct")
    spoken = "pass rate" if is_passed else info.spoken
    if average == "skill":
        meaning = (
            f"how much lower the {spoken} is than the baseline's, as a geometric mean over the "
            "datasets, where 0.2 is 20% lower"
        )
        return MetricInfo(title="Skill", higher_is_better=True, perfect=1, meaning=meaning)
    kind = "mean" if average == "mean" else "geometric mean"
    opening = "Overall" if spoken.casefold().startswith("mean") else kind.capitalize()
    return MetricInfo(
        title=f"{opening} {spoken}",
        higher_is_better=info.higher_is_better,
        perfect=info.perfect,
        worst=info.worst,
        meaning=f"the {kind} of the datasets' scores",
    )
