"""Checks a dataset, its splits, metrics and models against each other, to make an experiment."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import chain

import pyarrow

from evalreport.compiler.chart_functions import chart_functions
from evalreport.compiler.questions import with_questions
from evalreport.compiler.unlabelled import pointing_to_predict
from evalreport.core import limits
from evalreport.core.errors import Refused, within
from evalreport.data.dataset import Dataset
from evalreport.data.external import read_external
from evalreport.data.graded import read_items
from evalreport.data.history_file import with_history
from evalreport.data.io.memory import ask_about_order
from evalreport.data.io.sources import Unlabelled, all_missing
from evalreport.data.io.table import RawTable
from evalreport.data.reading import make_dataset
from evalreport.data.roles import find_roles, model_features
from evalreport.execution.experiment import Experiment, Model
from evalreport.execution.plan import count_fits
from evalreport.inputs.inputs import Inputs
from evalreport.learners.learner import Candidate, Learner, Traits
from evalreport.learners.naive import require_history
from evalreport.metrics.metric import Metric
from evalreport.metrics.table import canonical
from evalreport.resampling.planning import check_subjects, planned
from evalreport.resampling.splitter import Splitter
from evalreport.results.base import BASELINE
from evalreport.study.blends import members_first, members_of
from evalreport.study.files import named_paths
from evalreport.study.problems import Problems
from evalreport.study.schema.datasets import SOURCES
from evalreport.study.schema.models import ModelSpec
from evalreport.study.study import Study
from evalreport.tasks import settle_task, task_named
from evalreport.tasks.task import Task
from evalreport.tuning.tuner import Tuning, tuner_named
from evalreport.usercode.builder import Builder
from evalreport.usercode.code import Code, argument_strings
from evalreport.usercode.metrics import check_metrics, named_metric

# The module and the class of each kind of model. Most of them import scikit-learn, which is slow.
_LEARNERS = {
    "estimator": ("pipeline", "Pipeline"),
    "object": ("in_memory", "MadeInPython"),
    "factory": ("factory", "Factory"),
    "forecaster": ("forecaster", "Forecaster"),
    "fitted": ("fitted_file", "FittedFile"),
    "predictions": ("outside", "OutsidePredictions"),
    "scores": ("graded", "GradedLearner"),
    "blend": ("blend", "Blend"),
}


def _maker(kind: str) -> Callable[..., Learner]:
    module, name = _LEARNERS[kind]
    make: Callable[..., Learner] = getattr(import_module(f"evalreport.learners.{module}"), name).of
    return make


class Setup:
    """Builds one study's experiments, and adds every validation error to `problems`.

    With `files=False`, models that are read from a file are left out, since the file may not exist
    yet.
    """

    def __init__(self, study: Study, code: Code, problems: Problems, *, files: bool = True) -> None:
        self._study, self._problems, self._files = study, problems, files
        arguments = frozenset(
            argument_strings(study.spec.model_dump(include={"models", "metrics"}))
        )
        self._builder = Builder(replace(code, arguments=arguments), study.spec.seed)
        self._learners: dict[str, Learner] = {}
        self._candidates: dict[str, Sequence[Candidate]] = {}
        # Where to report problems with metrics, which may run the user's code.
        self._of_metrics = problems.running_code() if study.spec.metrics else problems
        with code.on_path():
            self._faulty_metrics = check_metrics(study, code, self._of_metrics)
        chart_functions(study, study.spec.charts, Inputs(code), problems)
        for name, spec in study.spec.models.items():
            where = problems.at("models", name) if self._is_wanted(spec) else Problems("")
            candidates: Sequence[Candidate] = ()
            with where.at("search").catching():
                if spec.search:
                    tuner = tuner_named(spec.search.method)
                    candidates = tuner.candidates(spec.search, study.spec.seed, where.at("search"))
            with self._inspecting(spec, where) as where:
                kind = "object" if code.is_estimator(spec.estimator) else spec.kind
                make = partial(_maker(kind), builder=self._builder_for(spec), problems=where)
                learner = make(name=name, spec=spec, study=study.spec, candidates=candidates)
                if spec.lags:
                    from evalreport.learners.lags import Lagged

                    learner = Lagged.around(learner, spec.lags)
                self._learners[name], self._candidates[name] = learner, candidates

    def experiment(self, name: str, table: Callable[[], RawTable]) -> Experiment | None:
        """Builds a dataset's experiment. If problems were reported, it may be partial or None."""
        with self._problems.at("datasets", name).catching():
            spec = self._study.spec.datasets[name]
            if spec.graded:
                listed = table() if spec.given(*SOURCES) else None
                dataset = read_items(self._study, name, listed, self._problems)
            else:
                with pointing_to_predict(self._study, name):
                    dataset = self._dataset(name, table())
            # Arrow would keep the memory of the table's text, which the fits need more.
            pyarrow.default_memory_pool().release_unused()
            if experiment := dataset and self._without_models(name, dataset):
                experiment = replace(experiment, models=self._models(experiment))
                limits.check(count_fits(experiment), limits.FITS, "needs {} fits")
                experiment = with_questions(experiment, self._study, self._of_metrics)
                self._check_scales(experiment)
                return experiment
        return None

    def _is_wanted(self, spec: ModelSpec) -> bool:
        return self._files or not named_paths({"models": {"": spec.model_dump()}})

    def _builder_for(self, spec: ModelSpec | None) -> Builder:
        """A builder whose code has only this model's version and arguments, if it has any."""
        arguments = frozenset(argument_strings(spec and spec.model_dump()))
        code = replace(
            self._builder.code, version=spec.version if spec else None, arguments=arguments
        )
        return replace(self._builder, code=code)

    @contextmanager
    def _inspecting(self, spec: ModelSpec, problems: Problems) -> Iterator[Problems]:
        """A context that records a model's errors, including its own code's, and does not raise."""
        runs_code = spec.runs_here
        problems = problems.running_code() if runs_code else problems
        with self._builder.code.on_path() if runs_code else nullcontext(), problems.catching():
            yield problems

    def _learners_of(self, dataset: str) -> list[Learner]:
        return [*filter(None, map(self._learners.get, self._study.models(dataset)))]

    def _dataset(self, name: str, table: RawTable) -> Dataset | None:
        study, problems = self._study, self._problems
        learners = self._learners_of(name)
        table = with_history(table, study.spec.datasets[name], self._builder.code)
        if study.trains(name):
            ask_about_order(table, study.spec.datasets[name], study.evaluation(name).split)
        requested = [column for learner in learners for column in learner.requested]
        roles, spec = find_roles(table, study, name, problems, requested), study.spec.datasets[name]
        for key, model in study.models(name).items():
            if model.reads_features:
                model_features(model, roles.features, problems.at("models", key))
        tasks_of_models = {
            key: self._learners[key].traits.task
            for key in study.models(name)
            if key in self._learners
        }
        task = settle_task(spec.task, tasks_of_models, bool(spec.given("positive", "classes")))
        if task is None and not problems:
            message = 'the models do not tell it. Set task = "classification" or "regression".'
            raise Refused(message, "task")
        if task is None or not roles.complete:
            return None
        here = problems.at("datasets", name)
        dataset = make_dataset(
            table,
            roles,
            spec,
            task_named(task),
            here,
            trains=study.trains(name),
            known_to_models=[
                classes for learner in learners if (classes := learner.known_classes(name))
            ],
        )
        if dataset is None:
            return None
        if spec.test_path and dataset.held_out is not None and not dataset.held_out.any():
            raise Unlabelled(all_missing(study.folder / spec.test_path, roles.target), "test_path")
        levels = study.evaluation(name).quantiles
        with problems.at(study.evaluation_key(name, "quantiles")).catching():
            dataset = replace(dataset, task=dataset.task.with_levels(levels)) if levels else dataset
        externals = {}
        for key in spec.external:
            with here.at("external", key).catching(), pointing_to_predict(study, name, key):
                externals[key] = read_external(key, spec, self._builder.code, roles, dataset)
        return replace(dataset, externals=externals)

    def _without_models(self, name: str, dataset: Dataset) -> Experiment | None:
        """An experiment with metrics and splits but no models, or None if splitting fails."""
        study, task, code = self._study, dataset.task, self._builder.code
        evaluation, metrics = study.evaluation(name), {}
        names = evaluation.metrics or _default_metrics(task, study.models(name).values())
        for metric_name in (
            metric_key for metric_key in names if metric_key not in self._faulty_metrics
        ):
            with self._of_metrics.at(study.evaluation_key(name, "metrics")).catching():
                metric = named_metric(metric_name, study.spec.metrics).find(
                    task, dataset.truth, code
                )
                metrics[metric.name] = metric
        # If no metric is valid, use a default one so that validation can continue.
        usable = tuple(metrics.values()) or (task.metric(task.default_metrics[0]),)
        cost = None
        if evaluation.cost is not False and evaluation.cost not in self._faulty_metrics:
            with self._of_metrics.at(study.evaluation_key(name, "cost")).catching():
                cost = self._cost(evaluation.cost, dataset, usable)
        splitter = Splitter(dataset, evaluation.split, study.spec.seed, study.trains(name))
        with self._problems.at(study.evaluation_key(name, "split")).catching():
            declared = (learner.own_split(name, dataset) for learner in self._learners_of(name))
            splitter = planned(splitter, [*filter(None, declared)])
            if splitter.outer:
                with self._problems.at("datasets", name).catching():
                    check_subjects(splitter)
                baseline, custom = study.baseline(name), study.spec.metrics
                return Experiment(
                    name, splitter, evaluation, code, custom, usable, baseline=baseline, cost=cost
                )
        return None

    def _cost(self, name: str | None, dataset: Dataset, metrics: Sequence[Metric]) -> Metric | None:
        """The metric that breaks ties: the one of that name, or the default of graded items."""
        primary, *others = metrics
        if name is None:
            costs = (metric for metric in others if not metric.higher_is_better)
            return None if dataset.task.has_target else next(costs, None)
        named = named_metric(name, self._study.spec.metrics)
        cost = named.find(dataset.task, dataset.truth, self._builder.code)
        is_alias = named.custom is None and primary.name not in self._study.spec.metrics
        if cost.name == primary.name or (is_alias and cost.builtin == primary.builtin):
            raise Refused(
                f'"{name}" is the primary metric, so it cannot break its own ties. Name another '
                "metric, or remove cost."
            )
        if cost.higher_is_better or cost.ideal is not None:
            best = "high" if cost.ideal is None else f"at {cost.ideal:g}"
            raise Refused(f'needs a metric for which lower is better, and "{name}" is best {best}.')
        return cost

    def _models(self, experiment: Experiment) -> dict[str, Model]:
        specs, models = self._study.models(experiment.name), dict[str, Model]()
        for name in members_first(specs):
            spec, names = specs[name], members_of(specs, name)
            # A blend is left out with any of its members, whose own problem has been reported.
            if name in self._learners and self._is_wanted(spec) and models.keys() >= set(names):
                members = {member: models[member] for member in names}
                with self._inspecting(spec, self._problems.at("models", name)) as here:
                    models[name] = self._model(name, members, experiment, here)
        models = {name: models[name] for name in specs if name in models}
        if not experiment.dataset.task.has_target:
            return models
        from evalreport.learners.baseline import baseline_of

        with self._problems.at(self._study.evaluation_key(experiment.name, "baseline")).catching():
            baseline, splitter = experiment.evaluation.baseline, experiment.splitter
            builder = self._builder_for(None)
            learner = baseline_of(baseline, splitter, experiment.primary, builder)
            models[BASELINE] = Model(learner)
        return models

    def _check_scales(self, experiment: Experiment) -> None:
        """Reports each use of MASE if the splits give no training history to scale it by."""
        scaled = {metric.name for metric in experiment.named_metrics if metric.requires.scales}
        for key, name in self._study.named_metrics(experiment.name):
            if canonical(name) in scaled:
                with self._problems.at(key).catching():
                    require_history(experiment.splitter, f'The metric "{name}"')

    def _model(
        self, name: str, members: Mapping[str, Model], experiment: Experiment, problems: Problems
    ) -> Model:
        dataset, spec = experiment.dataset, self._study.spec.models[name]
        learner = self._learners[name].with_members({n: m.learner for n, m in members.items()})
        if spec.threshold:
            dataset.task.require_positive("threshold")
        if spec.reads_features:
            features = dataset.features_for([*learner.requested, *(spec.features or spec.drop)])
            learner = replace(learner, features=model_features(spec, features, problems))
        learner = learner.bound(experiment.name, experiment.splitter, problems)
        if not problems:
            # Describe the steps now: an error while writing the model card would fail the whole
            # build.
            learner.steps(dataset, ())
        _check_threshold(spec, learner.traits)
        tuning = _tuning(spec, self._candidates[name], experiment)
        if not problems:
            _check_training(learner, tuning, experiment)
        threshold = spec.threshold.value if spec.threshold else None
        if threshold is not None and learner.flags_low_scores:
            threshold = -threshold
        return Model(learner, tuning, threshold, members=members)


def _default_metrics(task: Task, models: Iterable[ModelSpec]) -> Sequence[str]:
    """The task's usual metrics, led by one that all have if a model gives no values."""
    no_values = any(
        m.predictions and m.predictions.has_no_values and not m.threshold for m in models
    )
    lacking = ("values", "probabilities") if no_values else ()
    return sorted(task.usual_metrics, key=lambda name: task.metric(name).needs in lacking)


def _check_training(learner: Learner, tuning: Tuning | None, experiment: Experiment) -> None:
    """Raises `Refused` if training is sure to fail for every candidate of the model."""
    splits = [*experiment.outer, *chain(*tuning.inner)] if tuning else experiment.outer
    refusals = []
    for candidate in tuning.candidates if tuning else [{}]:
        try:
            return learner.tuned(candidate).check_training(experiment.dataset, splits)
        except Refused as refusal:
            refusals.append(refusal)
    if refusals:
        raise refusals[0]


def _check_threshold(spec: ModelSpec, traits: Traits) -> None:
    if spec.threshold is None:
        return
    if not (traits.probabilities or traits.scores):
        raise Refused("needs probabilities or decision scores, and there are none.", "threshold")
    if traits.probabilities and not 0 <= (spec.threshold.value or 0) <= 1:
        raise Refused("is a probability, so it must lie from 0 to 1.", "threshold")


def _tuning(
    spec: ModelSpec, candidates: Sequence[Candidate], experiment: Experiment
) -> Tuning | None:
    """What is tuned for a model on inner splits, if anything: a search, a threshold, or both."""
    search, threshold, for_threshold = spec.search, spec.threshold, None
    if threshold and threshold.tune is not None:
        with within("threshold.tune"):
            if (for_threshold := experiment.metric(threshold.tune)).needs != "values":
                raise Refused(f'"{threshold.tune}" is the same at every threshold. Try "f1".')
    if search is not None:
        with within("search.metric"):
            metric = experiment.metric(search.metric)
        key, folds, shuffle = "search", search.folds, search.shuffle
    elif threshold and for_threshold:
        key, folds, shuffle = "threshold", threshold.folds, None
        candidates, metric = [{}], for_threshold
    else:
        return None
    with within(f"{key}.folds"):
        inner = [experiment.splitter.inner(s.train, folds, shuffle) for s in experiment.outer]
    tuning = Tuning(
        experiment.splitter, search, metric, candidates, inner, folds, shuffle, for_threshold
    )
    limits.check(tuning.count_fits(), limits.FITS, "needs {} fits", key=key)
    return tuning
