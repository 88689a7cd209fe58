"""One dataset with its splits, metrics and models, checked against each other and ready to run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from evalreport.data.dataset import Dataset
from evalreport.data.encoding import encoded_width
from evalreport.data.findings import Review
from evalreport.data.raw import find_column
from evalreport.data.splits import Split, Splits
from evalreport.data.splitter import Splitter
from evalreport.engine.baseline import baseline_recipe
from evalreport.engine.fits import Workload
from evalreport.metrics.table import Metric, default_metrics, resolve
from evalreport.results.base import BASELINE
from evalreport.study import limits
from evalreport.study.candidates import Candidate
from evalreport.study.code import Code, code_names
from evalreport.study.estimators import Builder
from evalreport.study.metrics import NamedMetric, find_metric
from evalreport.study.models import CheckedModel, check_values
from evalreport.study.problems import Problems, Refused
from evalreport.study.recipes import Recipe
from evalreport.study.schema.evaluation import EvaluationSpec
from evalreport.study.schema.models import ModelSpec, SearchSpec
from evalreport.study.schema.study import MetricSpec
from evalreport.study.study import Study


@dataclass(frozen=True, eq=False)
class Tuning:
    """`inner` holds the inner splits of each outer split."""

    spec: SearchSpec
    metric: Metric
    candidates: tuple[Candidate, ...]
    inner: tuple[tuple[Split, ...], ...]


@dataclass(frozen=True, eq=False)
class Model:
    recipe: Recipe
    tuning: Tuning | None = None

    @property
    def code_names(self) -> set[str]:
        candidates = self.tuning.candidates if self.tuning else ()
        return {*self.recipe.code_names, *code_names(candidates)}


@dataclass(frozen=True, eq=False)
class Experiment:
    """The first metric is primary. The baseline is the last model."""

    dataset: Dataset
    evaluation: EvaluationSpec
    splitter: Splitter
    splits: Splits
    final: Split | None
    metrics: tuple[Metric, ...]
    models: Mapping[str, Model]
    code: Code
    custom_metrics: Mapping[str, MetricSpec]

    def metric(self, name: str | None) -> Metric:
        """The metric of that name; by default, the primary one."""
        if name is None:
            return self.metrics[0]
        return find_metric(name, self.dataset.target, self.custom_metrics)

    @property
    def primary(self) -> NamedMetric:
        name = self.metrics[0].name
        return NamedMetric(name, self.custom_metrics.get(name))

    @property
    def outer(self) -> tuple[Split, ...]:
        """Every split that a model is scored on, with the final test last."""
        return self.splits.splits if self.final is None else (*self.splits.splits, self.final)

    @cached_property
    def curve(self) -> tuple[tuple[Split, ...], ...]:
        """For each size of the learning curve, the first repeat with that many training rows."""
        spec = self.evaluation.learning_curve
        points = {}
        for share in sorted(spec.sizes) if spec else ():
            splits = tuple(
                Split(self.splitter.subset(split.train, share), split.test)
                for split in self.splits.first_repeat
            )
            points[sum(len(split.train) for split in splits) // len(splits)] = splits
        return tuple(points.values())

    @property
    def review(self) -> Review:
        """What the checks on the data look at."""
        used = {name for model in self.models.values() for name in model.recipe.features}
        features = [name for name in self.dataset.features if name in used]
        return Review(self.splitter, self.metrics[0], features)

    @cached_property
    def workload(self) -> Workload:
        used = {name for model in self.models.values() for name in model.recipe.features}
        columns = {name: column for name, column in self.dataset.columns.items() if name in used}
        dataset = self.dataset
        names = {name for model in self.models.values() for name in model.code_names}
        names.update(code_names([spec.model_dump() for spec in self.custom_metrics.values()]))
        timeout = self.evaluation.timeout
        return Workload(columns, dataset.y, dataset.target, self.code, tuple(names), timeout)


def own_features(spec: ModelSpec, features: tuple[str, ...], problems: Problems) -> tuple[str, ...]:
    """A model's share of the dataset's features."""
    named = []
    for name in spec.features or spec.drop:
        try:
            named.append(find_column(name, features))
        except Refused as refusal:
            where = problems.at("features" if spec.features else "drop")
            where.add(f"among the dataset's features, {refusal}")
    if spec.features:
        return tuple(dict.fromkeys(named))
    kept = tuple(name for name in features if name not in named)
    if not kept:
        problems.add("has no feature left to learn from.")
    return kept


def make_experiment(
    study: Study,
    name: str,
    dataset: Dataset,
    checked: Mapping[str, CheckedModel],
    code: Code,
    problems: Problems,
) -> Experiment | None:
    """What can be set up; `problems` says whether that is all. Call with `code` on the path."""
    evaluation, seed, custom = study.evaluation(name), study.spec.seed, study.spec.metrics
    metrics: dict[str, Metric] = {}
    for metric_name in evaluation.metrics or default_metrics(dataset.target):
        with problems.at(study.evaluation_key(name, "metrics")).catching():
            metric = find_metric(metric_name, dataset.target, custom)
            metrics[metric.name] = metric
    if not metrics:
        # Reported above. A stand-in lets the other checks go on.
        metrics[""] = resolve(default_metrics(dataset.target)[0], dataset.target)
    splitter = Splitter(dataset, evaluation.split, seed)
    experiment = None
    with problems.at(study.evaluation_key(name, "split")).catching():
        splits, final = splitter.outer
        experiment = Experiment(
            dataset, evaluation, splitter, splits, final, tuple(metrics.values()), {}, code, custom
        )
    if experiment is None:
        return None
    models: dict[str, Model] = {}
    for model_name, model in checked.items():
        with problems.at("models", model_name).catching():
            models[model_name] = _model(model, experiment, problems.at("models", model_name))
    with problems.at(study.evaluation_key(name, "baseline")).catching():
        recipe = baseline_recipe(evaluation.baseline, dataset.target, experiment.primary, seed)
        models[BASELINE] = Model(recipe)
    return replace(experiment, models=models)


def _model(model: CheckedModel, experiment: Experiment, problems: Problems) -> Model:
    dataset = experiment.dataset
    if dataset.target.task == "classification":
        check_values(model, Builder(model.recipe.seed, dataset.target.labels), problems)
    recipe = replace(model.recipe, features=own_features(model.spec, dataset.features, problems))
    cells = len(dataset.y) * sum(encoded_width(dataset.columns[name]) for name in recipe.features)
    if cells > limits.ENCODED_CELLS:
        raise Refused(
            f"would encode {cells:,} cells, past the limit of {limits.ENCODED_CELLS:,}. "
            "Drop columns with many categories, or use fewer rows."
        )
    if model.spec.search is None:
        return Model(recipe)
    return Model(recipe, _tuning(model.spec.search, model.candidates, experiment))


def _tuning(spec: SearchSpec, candidates: tuple[Candidate, ...], experiment: Experiment) -> Tuning:
    fits = len(candidates) * spec.folds * len(experiment.outer)
    if fits > limits.FITS:
        raise Refused(f"needs {fits:,} fits, past the limit of {limits.FITS:,}.", "search")
    key = "search.metric"
    try:
        metric = experiment.metric(spec.metric)
        key = "search.folds"
        splitter = experiment.splitter
        inner = tuple(splitter.inner(s.train, spec.folds, spec.shuffle) for s in experiment.outer)
    except Refused as refusal:
        raise Refused(str(refusal), key) from None
    return Tuning(spec, metric, candidates, inner)
