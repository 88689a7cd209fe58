"""How a suite's score is made: from which datasets, with what weights, and by which average."""

from collections.abc import Mapping
from typing import NamedTuple

from evalreport.core.errors import Refused
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.scores import MetricInfo
from evalreport.results.suite import Average, Suite
from evalreport.results.wording import joined, quoted
from evalreport.study.schema.suite import SuiteSpec
from evalreport.tasks import task_named

# The losses of a regression that do not grow with its target's units.
_RELATIVE = {
    "mean_absolute_percentage_error",
    "mean_squared_log_error",
    "root_mean_squared_log_error",
    "mean_gamma_deviance",
    "mase",
    "wape",
}


class StatedShare(NamedTuple):
    """A dataset's weight in the group of tasks that a harness's logs state."""

    group: str
    weight: float


def recipe(
    spec: SuiteSpec, datasets: Mapping[str, DatasetResult], stated: Mapping[str, StatedShare]
) -> Suite:
    """A suite with no models yet. Raises `Refused` if the datasets' scores have no one average."""
    weights, weighting = _weights(spec, datasets, stated)
    datasets = {name: datasets[name] for name in weights}
    first = next(iter(datasets.values()))
    check_primaries({name: d.metrics[d.primary_metric] for name, d in datasets.items()})
    baselines = {dataset.baseline for dataset in datasets.values()}
    has_guess = all(BASELINE in dataset.models for dataset in datasets.values())
    baseline = first.baseline if len(baselines) == 1 else BASELINE if has_guess else None
    has_baseline = all(dataset.primary(baseline).value for dataset in datasets.values())
    average = spec.average or _average(datasets, has_baseline=has_baseline)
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
                "give one of them the weight 0 in [suite]."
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
    spec: SuiteSpec, datasets: Mapping[str, DatasetResult], stated: Mapping[str, StatedShare]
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


def _average(datasets: Mapping[str, DatasetResult], *, has_baseline: bool) -> Average:
    """The mean of scores on one scale. A loss with units is averaged as ratios."""
    first = next(iter(datasets.values()))
    info = first.metrics[first.primary_metric]
    scores = {
        name: [value for m in dataset.models if (value := dataset.primary(m).value) is not None]
        for name, dataset in datasets.items()
    }
    large = [name for name, values in scores.items() if max(map(abs, values), default=0) > 1]
    is_own = first.graded or info.builtin in (None, "cost")
    has_units = not all(task_named(dataset.task).unitless for dataset in datasets.values())
    if not info.higher_is_better:
        is_loss = all(value >= 0 for values in scores.values() for value in values)
        if is_loss and ((has_units and info.builtin not in _RELATIVE) or (is_own and large)):
            return "skill" if has_baseline else "geometric_mean"
    if is_own and large and (has_units or len(large) < sum(map(bool, scores.values()))):
        raise Refused(
            f"{info.title} goes beyond 1 on {joined([*map(quoted, large)], 'datasets')}, so the "
            "datasets may not share a scale, and the largest scores would decide a mean. If they "
            'do share one, set [suite] average = "mean".'
        )
    return "mean"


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
