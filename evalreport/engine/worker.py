"""The one function that fits: baselines, candidates and learning-curve points all come here."""

from collections.abc import Sequence
from time import perf_counter

from evalreport.engine.answers import add_rankings, predict_values
from evalreport.engine.baseline import BEST_CONSTANT, BestConstant
from evalreport.engine.fits import Failed, Fit, Fitted, Outcome, Workload, scored_train_rows
from evalreport.engine.importance import shuffle_features
from evalreport.engine.stages import Cost, Stages, measured, private
from evalreport.study.problems import Refused, describe_error


def run_batch(workload: Workload, fits: Sequence[Fit]) -> list[Outcome]:
    """Fits that follow one another on the same split share the steps that they have in common."""
    outcomes: list[Outcome] = []
    stages = None
    with workload.code.on_path():
        for fit in fits:
            if stages is None or stages.split.hash != fit.split.hash:
                stages = Stages(workload, fit.split)
            try:
                outcomes.append(_run(fit, stages))
            except Refused as refusal:
                outcomes.append(Failed(str(refusal)))
            except (Exception, SystemExit) as error:
                outcomes.append(Failed(describe_error(error)))
    return outcomes


def _run(fit: Fit, stages: Stages) -> Fitted:
    final, target, present = fit.recipe.parts[-1], stages.workload.target, stages.present
    if final.estimator == BEST_CONSTANT:
        return _run_best_constant(fit, stages.workload)
    stage = stages.before_estimator(fit.recipe)
    model = stages.builder(fit.recipe).estimator(final.estimator, final.params)
    with measured(stage.cost) as fitting:
        model.fit(private(stage.x), stage.y)
    x, transforming = stage.test
    with measured(transforming) as predicting:
        values = predict_values(model, private(x), target, present)
    train = None
    with measured(Cost(0, fitting.warnings + predicting.warnings)) as rest:
        test = add_rankings(model, private(x), values, target, present, fit.needs)
        if fit.on_train:
            values = predict_values(model, private(stage.train), target, present)
            train = add_rankings(model, private(stage.train), values, target, present, fit.needs)
        shuffled = shuffle_features(fit, model, stages) if fit.importance else None
    return Fitted(test, train, fitting.seconds, predicting.seconds, rest.warnings, shuffled)


def _run_best_constant(fit: Fit, workload: Workload) -> Fitted:
    metric = fit.recipe.parts[-1].params["metric"].find(workload.target)
    start = perf_counter()
    model = BestConstant(metric, workload.target).fit(workload.y[fit.split.train])
    fitted = perf_counter()
    test = model.answer(len(fit.split.test))
    predicted = perf_counter()
    train = model.answer(len(scored_train_rows(fit.split))) if fit.on_train else None
    return Fitted(test, train, fitted - start, predicted - fitted)
