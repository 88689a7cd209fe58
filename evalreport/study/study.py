"""A study: one file, read and checked as far as it can be without data or estimators."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from evalreport.core import limits
from evalreport.core.errors import unknown
from evalreport.core.files import is_reserved
from evalreport.results.base import BASELINE
from evalreport.results.gates import DISPARITIES, PSI
from evalreport.results.wording import joined
from evalreport.study import blends, sizes
from evalreport.study.includes import read_joined
from evalreport.study.problems import Problems
from evalreport.study.schema.evaluation import EvaluationSpec
from evalreport.study.schema.gates import GateSpec
from evalreport.study.schema.models import ModelSpec
from evalreport.study.schema.scores import TOKEN_COST
from evalreport.study.schema.study import SOLE_SCORE, MetricSpec, StudySpec
from evalreport.study.validation import validate

RESERVED = ("index", "assets", BASELINE)
_ALL_ROWS = "`evalreport export --predictions` writes them all."


@dataclass(frozen=True)
class Study:
    """One study file. Where problems were reported, `spec` lacks the tables that they were in."""

    path: Path
    source: str
    spec: StudySpec
    # The text of each included file, by its path from the study's folder.
    included: Mapping[str, str] = field(default_factory=dict)
    # Each image as a data: URL, by its path. Loaded only by commands that render pages.
    images: Mapping[str, str] = field(default_factory=dict)
    # False for a study that was made in Python. Its `path` then only gives its name and folder.
    has_file: bool = True
    # The installed packages that its objects in memory need.
    libraries: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def file(self) -> str:
        """The study's file, as errors name it."""
        return str(self.path) if self.has_file else ""

    @property
    def folder(self) -> Path:
        return self.path.absolute().parent

    def evaluation(self, dataset: str) -> EvaluationSpec:
        """The study's `[evaluation]`, with any keys that the dataset replaces."""
        spec = self.spec.datasets[dataset]
        replaced = {key: getattr(spec.evaluation, key) for key in spec.evaluation.model_fields_set}
        if spec.graded and not (spec.evaluation.metrics or self.spec.evaluation.metrics):
            read = [n for n, m in self.spec.metrics.items() if m.column is not None]
            replaced["metrics"] = [name for name in read if name != self._priced_metric] or read
        if not (spec.evaluation.quantiles or self.spec.evaluation.quantiles):
            outside = (model.predictions for model in self.models(dataset).values())
            levels = {level for columns in outside if columns for level in columns.by_level}
            replaced["quantiles"] = sorted(levels) or None
        evaluation = self.spec.evaluation.model_copy(update=replaced)
        cost = self._priced_metric
        if not (cost and spec.graded and any(m.price for m in self.models(dataset).values())):
            return evaluation
        metrics = list(dict.fromkeys([*(evaluation.metrics or ()), cost]))
        if evaluation.cost is None and metrics[0] != cost:
            return evaluation.model_copy(update={"metrics": metrics, "cost": cost})
        return evaluation.model_copy(update={"metrics": metrics})

    @cached_property
    def _priced_metric(self) -> str | None:
        """The name of the metric that reads what the models' prices come to, if any has one."""
        if not any(model.price for model in self.spec.models.values()):
            return None
        return next((n for n, m in self.spec.metrics.items() if m.column == TOKEN_COST), None)

    def baseline(self, dataset: str) -> str | None:
        """The name of the model that the others must beat. Graded items have none by default."""
        named = self.evaluation(dataset).baseline.model
        return named or (None if self.spec.datasets[dataset].graded else BASELINE)

    def evaluation_key(self, dataset: str, key: str) -> str:
        """Where the file sets an evaluation key for this dataset."""
        replaced = self.spec.datasets[dataset].evaluation.given(key)
        return f"datasets.{dataset}.evaluation.{key}" if replaced else f"evaluation.{key}"

    def models(self, dataset: str) -> dict[str, ModelSpec]:
        models = self.spec.models
        return {name: spec for name, spec in models.items() if blends.is_on(models, name, dataset)}

    def untrained(self, model: str) -> list[str]:
        """What keeps `fit` from fitting a model: itself or its members, if not trained here."""
        models = self.spec.models
        names = (model, *blends.members_of(models, model))
        return [n for n in names if n not in models or not (models[n].trains or models[n].blend)]

    def slicings(self, dataset: str) -> Iterator[tuple[str, list[str]]]:
        """Each way to slice the dataset, as the study key that asks for it and its columns."""
        spec = self.spec.datasets[dataset]
        for key in ("protected", "slices"):
            yield from ((f"datasets.{dataset}.{key}", columns) for columns in getattr(spec, key))
        for index, gate in self.gates(dataset).items():
            if gate.slice:
                yield f"gates[{index + 1}].slice", gate.slice

    def trains(self, dataset: str) -> bool:
        """Whether any of a dataset's models is trained here."""
        return any(model.trains for model in self.models(dataset).values())

    def named_metrics(self, dataset: str) -> Iterator[tuple[str, str]]:
        """Each metric that the study names for the dataset, as its study key and its name."""
        models = self.models(dataset)
        key = self.evaluation_key(dataset, "metrics")
        named: list[tuple[str, str | None]] = [
            (key, m) for m in self.evaluation(dataset).metrics or ()
        ]
        named.append((self.evaluation_key(dataset, "cost"), self.evaluation(dataset).cost or None))
        for name, model in models.items():
            named.append((f"models.{name}.search.metric", getattr(model.search, "metric", None)))
            named.append((f"models.{name}.threshold.tune", getattr(model.threshold, "tune", None)))
        for index, family in enumerate(self.spec.comparisons, 1):
            here = {*(family.models or models), family.against} & {*models, BASELINE}
            if len(here) > 1 or not (family.models or family.against):
                named.append((f"comparisons[{index}].metric", family.metric))
        named += [
            (f"gates[{index + 1}].metric", gate.metric)
            for index, gate in self.gates(dataset).items()
            if not (gate.slice and gate.metric in DISPARITIES) and not self.is_on_psi(gate)
        ]
        named += [
            (f"gates[{i + 1}].metric", g.metric) for i, g in self.suite_gates(dataset).items()
        ]
        return ((key, metric) for key, metric in named if metric is not None)

    def is_on_psi(self, gate: GateSpec) -> bool:
        """Whether a gate is on the shift in predictions. A study may define its own "psi"."""
        return gate.metric == PSI and PSI not in self.spec.metrics

    def gates(self, dataset: str) -> dict[int, GateSpec]:
        """The gates that apply to this dataset, by index, with "baseline" resolved to its model."""
        models, baseline = {*self.models(dataset), BASELINE}, self.baseline(dataset) or BASELINE
        return {
            index: gate.model_copy(
                update={
                    key: baseline
                    for key, name in gate
                    if name == BASELINE and key in ("model", gate.rule)
                }
            )
            for index, gate in enumerate(self.spec.gates)
            if not gate.suite
            and (gate.dataset == dataset or (gate.dataset is None and gate.model in models))
        }

    def suite_datasets(self) -> list[str]:
        """The datasets that count in the suite: all but those of weight 0."""
        weights = self.spec.suite.weights
        return [n for n in self.spec.datasets if not isinstance(weights, dict) or weights.get(n)]

    def suite_gates(self, dataset: str | None = None) -> dict[int, GateSpec]:
        """The gates on the suite, by index. None applies to a `dataset` that it leaves out."""
        gates = {index: gate for index, gate in enumerate(self.spec.gates) if gate.suite}
        return gates if gates and dataset in (None, *self.suite_datasets()) else {}


def read_study(path: Path, problems: Problems, text: str | None = None) -> Study | None:
    """The study in a file, or in the `text` that stands for it."""
    with problems.catching():
        document = read_joined(path, text=text)
        source, raw = document.sources.pop(path.name), document.tables
        problems.origins.update(document.origins)
        before = len(problems)
        sizes.check_counts(raw, problems)
        spec = validate(StudySpec, raw, problems) if len(problems) == before else None
        if spec is not None:
            spec = _with_priced_metric(_with_sole_score(spec))
            study = Study(path, source, spec, document.sources, has_file=not text)
            _check_references(study, raw, problems, intact=len(problems) == before)
            return study if _within_limits(study, problems) else None
    return None


def _with_sole_score(spec: StudySpec) -> StudySpec:
    graded = any(dataset.graded for dataset in spec.datasets.values())
    if not graded or any(metric.column is not None for metric in spec.metrics.values()):
        return spec
    metrics = {"score": MetricSpec.model_validate(SOLE_SCORE), **spec.metrics}
    return spec.model_copy(update={"metrics": metrics})


def _with_priced_metric(spec: StudySpec) -> StudySpec:
    """Adds the metric of the models' prices: "cost", unless that name means something else."""
    is_priced = any(model.price for model in spec.models.values())
    if not is_priced or any(metric.column == TOKEN_COST for metric in spec.metrics.values()):
        return spec
    taken = {*spec.metrics, *("cost" for dataset in spec.datasets.values() if not dataset.graded)}
    name = TOKEN_COST if "cost" in taken else "cost"
    while name in taken:
        name += "_"
    title = "Token cost" if "cost" in spec.metrics else "Cost"
    metric = MetricSpec(column=TOKEN_COST, higher_is_better=False, title=title)
    return spec.model_copy(update={"metrics": {**spec.metrics, name: metric}})


def _within_limits(study: Study, problems: Problems) -> bool:
    before = len(problems)
    for name, dataset in study.spec.datasets.items():
        evaluation, models = study.evaluation(name), study.models(name)
        curve = evaluation.learning_curve
        with problems.at(study.evaluation_key(name, "learning_curve")).catching():
            limits.check(len(curve.sizes) if curve else 0, limits.CURVE_SIZES, "has {} sizes")
        examples = evaluation.examples
        if examples:
            with problems.at(study.evaluation_key(name, "examples")).catching():
                limits.check(examples.rows, limits.EXAMPLE_ROWS, "asks for {} rows", _ALL_ROWS)
                limits.check(len(examples.columns), limits.EXAMPLE_COLUMNS, "has {} columns")
        with problems.at("comparisons").catching():
            pairs = sum(sizes.count_pairs(family, models) for family in study.spec.comparisons)
            limits.check(pairs, limits.PAIRS, "make {} pairs", "Set against, or name models.")
        with problems.at("datasets", name).catching():
            fits = sizes.least_fits(dataset, evaluation.split, models)
            advice = "Use fewer candidates, folds or repeats."
            limits.check(fits, limits.FITS, "needs {} fits or more", advice)
    return len(problems) == before


def check_names(kind: str, named: Iterable[tuple[str, Problems]]) -> None:
    """Reports names that are not safe as file names, or that differ only in case."""
    seen: dict[str, str] = {}
    for name, problems in named:
        folded = name.casefold()
        if not re.fullmatch(r"[\w-]{1,60}", name):
            problems.add(
                f'the {kind} name "{name}" becomes a path, so it takes up to 60 letters, digits, '
                "_ and -. Put any other text in title."
            )
        elif folded in RESERVED:
            problems.add(f'the name "{name}" is reserved. Rename this {kind}.')
        elif is_reserved(name):
            problems.add(
                f'Windows allows no file or folder named "{name}", so the site could not be '
                f'copied there. Rename this {kind}, as to "{name}_1", and put "{name}" in title.'
            )
        elif folded in seen:
            problems.add(f'the name "{name}" is taken by the {kind} "{seen[folded]}". Rename one.')
        seen.setdefault(folded, name)


def _check_references(
    study: Study, raw: dict[str, Any], problems: Problems, *, intact: bool
) -> None:
    spec = study.spec

    def declared(table: str) -> list[str]:
        written = raw.get(table)
        return list(written if isinstance(written, dict) else getattr(spec, table))

    def check(kind: str, names: Iterable[str] | None, known: list[str], where: Problems) -> None:
        for name in names or ():
            if name not in known:
                where.add(unknown(f'there is no {kind} "{name}".', name, known))

    datasets, models = declared("datasets"), declared("models")
    for kind, names in (("dataset", datasets), ("model", models)):
        check_names(kind, ((name, problems.at(f"{kind}s", name)) for name in names))
        if not names and intact:
            problems.at(f"{kind}s").add(f"the study needs at least one [{kind}s.NAME] table.")
    for name, dataset in spec.datasets.items():
        where = problems.at("datasets", name, "external")
        check_names(
            "external set", ((external, where.at(external)) for external in dataset.external)
        )
        # In files of predictions, these names stand for the splits and the final test set.
        for external in filter(re.compile(r"\d+|(?i:final)").fullmatch, dataset.external):
            where.at(external).add(
                f'the name "{external}" is that of a split. Rename this external set.'
            )
    before = len(problems)
    for name, model in spec.models.items():
        check("dataset", model.datasets, datasets, problems.at("models", name, "datasets"))
        blends.check_blend(spec.models, name, models, datasets, problems.at("models", name))
    if intact and models and len(problems) == before:
        for name in spec.datasets:
            if not study.models(name):
                problems.at("datasets", name).add("no model lists this dataset.")
            else:
                _check_baseline(study, name, problems)
    for index, comparison in enumerate(spec.comparisons):
        where = problems.at("comparisons", index)
        check("model", comparison.models, [*models, BASELINE], where.at("models"))
        against = [] if comparison.against is None else [comparison.against]
        check("model", against, [*models, BASELINE], where.at("against"))
    for index, gate in enumerate(spec.gates):
        where = problems.at("gates", index)
        named = {"model": gate.model, gate.rule: gate.rival}
        for key, model_name in named.items():
            if model_name is not None:
                check("model", [model_name], [*models, BASELINE], where.at(key))
        if gate.dataset is not None:
            check("dataset", [gate.dataset], datasets, where.at("dataset"))
    if intact:
        _check_suite(study, problems)
    for name in spec.datasets:
        for index, gate in study.gates(name).items():
            if gate.external is not None:
                known = list(spec.datasets[name].external)
                check(
                    "external set", [gate.external], known, problems.at("gates", index, "external")
                )
            for absent in {gate.model, gate.rival} & spec.models.keys() - study.models(name).keys():
                problems.at("gates", index).add(
                    f'the model "{absent}" is not evaluated on "{name}". Add that to its datasets, '
                    "or give the gate another dataset."
                )


def _check_suite(study: Study, problems: Problems) -> None:
    spec, weights = study.spec, study.spec.suite.weights
    if isinstance(weights, dict):
        here, known = problems.at("suite", "weights"), [*spec.datasets]
        for name in (name for name in weights if name not in known):
            here.add(unknown(f'there is no dataset "{name}".', name, known))
        if lacking := [f'"{name}"' for name in known if name not in weights]:
            here.add(f"has none for {joined(lacking, 'datasets')}. Give each one, or 0 to omit it.")
        if weights.keys() != set(known):
            return
    named = [name for group in spec.suite.shared or () for name in group]
    for name in dict.fromkeys(named):
        if name not in spec.datasets:
            message = f'there is no dataset "{name}".'
            problems.at("suite", "shared").add(unknown(message, name, [*spec.datasets]))
        elif named.count(name) > 1:
            problems.at("suite", "shared").add(f'names "{name}" twice. Join its groups into one.')
    datasets = study.suite_datasets()
    if len(datasets) < 2 and spec.suite.model_fields_set:
        problems.at("suite").add("needs two datasets or more that count. Add one, or remove it.")
    for index, gate in study.suite_gates().items():
        here = problems.at("gates", index)
        if len(datasets) < 2:
            here.at("suite").add("needs two datasets or more. Remove it, to judge the one.")
        for model in (name for name in spec.models if name in (gate.model, gate.rival)):
            if lacks := [f'"{name}"' for name in datasets if model not in study.models(name)]:
                here.add(
                    f'the model "{model}" is not evaluated on {joined(lacks, "datasets", "or")}, '
                    "so it has no suite score. Add to its datasets, or set [suite] weights to 0."
                )
        baselines = {study.baseline(name) for name in datasets}
        if BASELINE in (gate.model, gate.rival) and (len(baselines) > 1 or None in baselines):
            here.add("the datasets do not share a baseline. Name one of the models.")


def _check_baseline(study: Study, dataset: str, problems: Problems) -> None:
    spec, models = study.evaluation(dataset).baseline, list(study.models(dataset))
    here = problems.at(study.evaluation_key(dataset, "baseline"))
    if spec.model is not None and spec.model not in models:
        here.at("model").add(
            unknown(f'"{dataset}" has no model "{spec.model}".', spec.model, models)
        )
    elif study.baseline(dataset) is None:
        advice = 'Name one of the models: baseline = { model = "NAME" }.'
        if spec.model_fields_set:
            here.add(f"scores have no constant baseline. {advice}")
        for index, gate in study.gates(dataset).items():
            if BASELINE in (gate.model, gate.rival):
                problems.at("gates", index).add(f'"{dataset}" has no baseline. {advice}')
