"""Adds to each shift in the data how far the models' predictions have moved with it."""

from collections.abc import Mapping

from evalreport.analysis.test_set import Bench
from evalreport.data.columns import Column
from evalreport.results.base import BASELINE
from evalreport.results.cohorts import Shift, Stability
from evalreport.topics.shift.measure.stability import Sample, measured_shifts, stability_of


def shifts(bench: Bench, cohorts: Mapping[str, Bench]) -> list[Shift]:
    found = []
    for shift in measured_shifts(bench.experiment):
        moved = {
            name: _moved(name, shift, bench, cohorts) for name in bench.runs if name != BASELINE
        }
        found.append(
            shift.model_copy(update={"predictions": {n: m for n, m in moved.items() if m}})
        )
    return found


def _moved(
    model: str, shift: Shift, bench: Bench, cohorts: Mapping[str, Bench]
) -> Stability | None:
    """A cohort is set against the test rows of the splits, which the model has not seen either."""
    fits, dataset = bench.fits(model), bench.dataset
    if shift.kind == "cohort":
        cohort = cohorts[shift.name]
        before, after = bench.once(model), cohort.once(model)
        train, test = (Sample(each.dataset, each.design.splits.tested) for each in (bench, cohort))
    elif fits.train:
        (rows, before), after = fits.train[at := int(shift.name)], fits.test[at]
        train, test = Sample(dataset, rows), Sample(dataset, fits.fits[at].split.test)
    else:
        return None
    if before is None or after is None:
        return None
    task = dataset.task
    first, second = (Column(*task.in_one_column(each)) for each in (before, after))
    return stability_of(model, first, second, train, test, task.positive)[0]
