"""Makes a blend's result on one split from its members' results there."""

from collections.abc import Mapping

from evalreport.core.errors import Refused
from evalreport.execution.fits import FitError, FitResult, Outcome
from evalreport.learners.blend import Blend
from evalreport.metrics.prediction import Prediction
from evalreport.results.wording import quoted
from evalreport.tasks.task import Task


def mean_result(blend: Blend, results: Mapping[str, FitResult], task: Task) -> Outcome:
    """The mean of the members' predictions. Its times are their sums, as its pipeline's are."""
    members = results.values()
    trains = {name: result.train for name, result in results.items() if result.train}
    try:
        test = blend.mean({name: result.test for name, result in results.items()}, task)
        # A member from elsewhere has no predictions for the training rows.
        train = blend.mean(trains, task) if len(trains) == len(results) else None
    except Refused as refusal:
        return FitError(str(refusal))
    return FitResult(
        test,
        train,
        fit_time=sum(result.fit_time for result in members),
        predict_time=sum(result.predict_time for result in members),
        external={
            key: _on_external(blend, results, key, task) for key in next(iter(members)).external
        },
    )


def _on_external(
    blend: Blend, results: Mapping[str, FitResult], key: str, task: Task
) -> Prediction | str:
    """The blend's prediction for an external set, or why it has none."""
    predictions = {}
    for name, result in results.items():
        prediction = result.external[key]
        if isinstance(prediction, str):
            return f"Its member {quoted(name)} has no predictions. {prediction}"
        predictions[name] = prediction
    try:
        return blend.mean(predictions, task)
    except Refused as refusal:
        return str(refusal)
