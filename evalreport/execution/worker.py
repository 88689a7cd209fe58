"""The Worker, which runs every fit: baselines, candidates and points of a learning curve."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from time import perf_counter

import numpy as np
from joblib import parallel_config

from evalreport.core.errors import Refused, describe_error
from evalreport.data.dataset import Dataset
from evalreport.execution.explaining.coefficients import read_equation
from evalreport.execution.explaining.dependence import vary_features
from evalreport.execution.explaining.permutation import permute_features
from evalreport.execution.explaining.uncertainty import measure_uncertainty
from evalreport.execution.fits import Fit, FitError, FitResult, Outcome, Workload
from evalreport.inputs.variables import adopt
from evalreport.learners.learner import Predictor
from evalreport.learners.training import Cost, Training, Unencoded, measured
from evalreport.metrics.prediction import Prediction
from evalreport.usercode.trace import Trace


class Worker:
    """Runs one dataset's fits. Consecutive fits on a split share their first steps."""

    def __init__(self, workload: Workload) -> None:
        self.workload = workload
        self._training: Training | None = None
        # Reads attributed to no module. Later fits depend on them too, as they may reuse steps.
        self._unowned = Trace()

    def run(self, fits: Sequence[Fit]) -> list[Outcome]:
        # An estimator's own n_jobs would compete with the other workers for their cores.
        with self.workload.code.on_path(), parallel_config(backend="sequential"):
            paths = groupby(fits, lambda fit: fit.path)
            return [outcome for _, path in paths for outcome in self._traced(list(path))]

    def _traced(self, path: Sequence[Fit]) -> list[Outcome]:
        """Runs one fit, or candidates that share a fit, and records what their code reads."""
        if self._training is None or self._training.split.hash != path[0].split.hash:
            self._training = Training(self.workload.dataset, path[0].split)
        with self.workload.code.traced(trace := Trace(), path[0].code_names, self._unowned):
            predictors = zip(path, _predictors(path, self._training), strict=True)
            outcomes = [
                self._attempt(fit, self._training, predictor) for fit, predictor in predictors
            ]
        trace.add(self._unowned)
        return [replace(outcome, trace=trace) for outcome in outcomes]

    def _attempt(self, fit: Fit, training: Training, from_path: Predictor | None) -> Outcome:
        start = perf_counter() - (
            from_path.cost.seconds + from_path.shared_seconds if from_path else 0
        )
        try:
            result = _run(fit, from_path or fit.learner.fit(training), training.dataset)
            return replace(result, seconds=perf_counter() - start, shared=from_path is not None)
        except Refused as refusal:
            return FitError(str(refusal))
        except MemoryError as error:
            return FitError(f"A fit ran out of memory. {error}".strip(), fatal=True)
        except BaseException as error:
            return FitError(describe_error(error))


def _predictors(path: Sequence[Fit], training: Training) -> Sequence[Predictor | None]:
    """Predictors for candidates that share one fit. None means that one must be fitted alone."""
    if len(path) > 1:
        with suppress(Exception, SystemExit):
            return path[0].learner.fit_path([fit.learner for fit in path], training)
    return [None] * len(path)


def _run(fit: Fit, predictor: Predictor, dataset: Dataset) -> FitResult:
    """Predicts and measures all that a fit asks of its fitted model."""
    test, predicting = Prediction(dataset.y[:0]), Cost()
    with predictor.predicting():
        # A fit for external sets alone has no test rows.
        tested = len(fit.split.test)
        if tested:
            x, transforming = predictor.features.test
            with measured(transforming) as predicting:
                values = predictor.values(x)
        with measured(Cost(0, predictor.cost.warnings + predicting.warnings)) as rest:
            test = predictor.complete(x, values, fit.needs) if tested else test
            train = predictor.predict(predictor.features.train, fit.needs) if fit.on_train else None
            permutations = permute_features(fit, predictor, dataset)
            externals = dataset.externals.items() if fit.external else ()
            external = {
                name: _on_external(fit, predictor, external_set) for name, external_set in externals
            }
    times = predictor.cost.seconds, predicting.seconds + predictor.shared_seconds
    result = FitResult(test, train, *times, rest.warnings, permutations, external, predictor.rounds)
    if not fit.explain:
        return result
    # Warnings about the synthetic rows used for explanations are not reported.
    with predictor.predicting(), warnings.catch_warnings(action="ignore"):
        equation = read_equation(fit, predictor, dataset)
        uncertainty = measure_uncertainty(fit, predictor, dataset, equation)
        responses = vary_features(fit, predictor, dataset, permutations) if permutations else None
    return replace(result, equation=equation, uncertainty=uncertainty, responses=responses)


def _on_external(fit: Fit, predictor: Predictor, external: Dataset) -> Prediction | str:
    """Predicts an external set. On an error, returns its message, so that the fit survives."""
    columns = Unencoded(external, fit.split, fit.learner.features).take(np.arange(len(external.y)))
    try:
        return predictor.predict(predictor.features.apply(columns), None)
    except Refused as refusal:
        return str(refusal)
    except MemoryError:
        raise
    except Exception as error:
        return describe_error(error)


# A worker process holds one dataset at a time.
_workers: list[Worker] = []


def hold(workload: Workload) -> None:
    """Sets this process's workload and environment variables, for later calls of `run_held`."""
    if workload.environment is not None:
        adopt(workload.environment)
    _workers[:] = [Worker(workload)]


def import_code(fit: Fit) -> None:
    """Imports a fit's code before its timeout starts. Errors are left for the fit to report."""
    for name in fit.code_names:
        with suppress(Refused):
            fit.learner.code.find(name)


def run_held(fits: Sequence[Fit]) -> list[Outcome]:
    """Runs fits on the dataset that this process holds."""
    return _workers[0].run(fits)
