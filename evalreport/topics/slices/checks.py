"""Checks for slices on which a model is weak, and protected slices that it treats differently."""

from collections.abc import Mapping, Sequence

from evalreport.analysis.checks.check import (
    CannotCheck,
    Evaluated,
    Remark,
    Remarks,
    model_check,
    note,
    warning,
)
from evalreport.metrics.statistic import NO_CLASSES
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.gates import DISPARITIES
from evalreport.results.rounding import decimals, number, with_interval
from evalreport.results.wording import count, quoted
from evalreport.topics.slices import judging
from evalreport.topics.slices.judging import Difference, Place, Weakness


@model_check("weak-slice")
def weak_slice(evaluated: Evaluated) -> Remarks:
    dataset = evaluated.dataset
    if not judging.judged(dataset, evaluated.name):
        return None
    weak = judging.weaknesses(dataset, evaluated.name)
    if not weak:
        return []
    by_model = {
        name: judging.weaknesses(dataset, name)
        for name, model in dataset.models.items()
        if name != BASELINE and model.status == "ok"
    }
    shared = _of_every_model(by_model)
    own = [weakness for weakness in weak if weakness.place not in shared]
    remarks = [_shared_remark(evaluated, shared)._replace(of_all=True)] if shared else []
    return [*remarks, _own_remark(evaluated, own, by_model)] if own else remarks


def _of_every_model(by_model: Mapping[str, Sequence[Weakness]]) -> dict[Place, list[Weakness]]:
    """The slices that are weak for each of several models, the worst first, with each weakness."""
    by_place: dict[Place, list[Weakness]] = {}
    for weak in by_model.values():
        for weakness in weak:
            by_place.setdefault(weakness.place, []).append(weakness)
    shared = [place for place, weak in by_place.items() if len(weak) == len(by_model) > 1]
    shared.sort(key=lambda place: (-min(weakness.gap for weakness in by_place[place]), place))
    return {place: by_place[place] for place in shared}


def _shared_remark(evaluated: Evaluated, shared: Mapping[Place, Sequence[Weakness]]) -> Remark:
    """The remark on slices that are weak for every model. It reads the same for each of them."""
    dataset, info = evaluated.dataset, evaluated.metric.info
    (place, weak), *others = shared.items()
    best = max((weakness.part for weakness in weak), key=lambda p: info.oriented(p.value or 0))
    ran = "" if all(model.status == "ok" for model in dataset.models.values()) else " that ran"
    text = (
        f"Every model{ran} is weaker {_named(dataset, place)}: the best {info.spoken} there is "
        f"{with_interval(best.value, best.low, best.high)}.{_more(len(others))}"
    )
    excused = all(weakness.excused for weak in shared.values() for weakness in weak)
    return _excused(evaluated, text) if excused else warning(text)


def _own_remark(
    evaluated: Evaluated, weak: Sequence[Weakness], by_model: Mapping[str, Sequence[Weakness]]
) -> Remark:
    worst, part = weak[0], weak[0].part
    overall = number(worst.overall, decimals(part.value, part.low, part.high))
    text = (
        f"{evaluated.metric.title} is {with_interval(part.value, part.low, part.high)} "
        f"{_named(evaluated.dataset, worst.place)}, against {overall} on all slices together."
        f"{_more(len(weak) - 1)}"
    )
    values, sign = {w.place: w.part.value or 0 for w in weak}, evaluated.metric.sign
    # This model counts too. The worse of two models never gets the milder finding.
    warned = any(
        not other.excused and sign * ((other.part.value or 0) - values[other.place]) >= 0
        for others in by_model.values()
        for other in others
        if other.place in values
    )
    return warning(text) if warned else _excused(evaluated, text)


def _named(dataset: DatasetResult, place: Place) -> str:
    cohort = judging.where(dataset, place.cohort)
    return f"where {quoted(place.column)} is {quoted(place.label)}{cohort}"


def _more(others: int) -> str:
    verb = "is" if others == 1 else "are"
    return f" {count(others, 'other slice')} {verb} weak too." if others else ""


def _excused(evaluated: Evaluated, text: str) -> Remark:
    unit = evaluated.experiment.dataset.task.unit
    guess = "The baseline" if evaluated.dataset.baseline == BASELINE else "A constant guess"
    return note(f"{text} {guess} does worse there too, so these {unit}s may just be harder.")


@model_check("disparity")
def disparity(evaluated: Evaluated) -> Remarks:
    dataset = evaluated.dataset
    protected = [pair for pair in judging.slicings(dataset, evaluated.name) if pair[1].protected]
    if not protected:
        return None
    if not evaluated.experiment.dataset.task.is_binary:
        raise CannotCheck("It compares rates of predictions and mistakes, which need two classes.")
    differences = judging.differences(dataset, evaluated.name)
    if differences:
        return [_pointer(dataset, difference) for difference in differences.values()]
    for cohort, slices in protected:
        lacking = [name for name in DISPARITIES if name not in slices.disparities]
        if lacking:
            reason = slices.why_no(lacking[0]) if evaluated.result.class_report else NO_CLASSES
            where = judging.on_sets(dataset, [cohort]) if dataset.cohorts else ""
            raise CannotCheck(
                f"The slices of {quoted(slices.column)} cannot be compared{where}. {reason}"
            )
    if unjudged := judging.unjudged(dataset, protected, quoted):
        raise CannotCheck(f"{unjudged}. The other slices are not shown to differ much.")
    return []


def _pointer(dataset: DatasetResult, difference: Difference) -> Remark:
    """A finding that names the column, and whom the model sets apart."""
    chance = "" if difference.sure else ", though that could be chance"
    return Remark(
        "warning" if difference.sure else "note",
        f"It {difference.verb} people differently by {quoted(difference.column)}"
        f"{difference.where(dataset)}{chance}. {difference.extent(dataset, quoted)}",
        [difference.column],
    )
