"""Tunes and fits one of a study's models on all its rows, for use outside evalreport."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from joblib import parallel_config
from threadpoolctl import threadpool_limits

from evalreport.analysis.checks.lags import reach_of
from evalreport.compiler.evaluation import Evaluation, files_read
from evalreport.compiler.progress import Progress
from evalreport.compiler.voids import find_voids, void_warning
from evalreport.core.cache import Cache
from evalreport.core.errors import (
    FitFailed,
    InputError,
    Problem,
    Refused,
    blaming,
    prefixed,
    without_markers,
)
from evalreport.data.columns import Columns
from evalreport.data.dataset import Dataset
from evalreport.data.fields import CategoryField, NumberField
from evalreport.data.parsing.missing import PANDAS_MISSING
from evalreport.data.schema import Schema
from evalreport.execution.phases import tune
from evalreport.execution.pool import Pool
from evalreport.learners.frames import own_forms
from evalreport.learners.learner import Candidate
from evalreport.learners.model_files import check_model_file, write_model_file
from evalreport.learners.parts import as_params
from evalreport.learners.training import Training
from evalreport.learners.training_record import record_of
from evalreport.metrics.prediction import Array
from evalreport.publishing.source import published_source
from evalreport.report.text import parameter, parameters
from evalreport.resampling.splits import Split
from evalreport.results.wording import count, percent
from evalreport.tuning.tuner import Trial
from evalreport.usercode.versions import library_versions


def choose_trained(
    evaluations: Sequence[Evaluation], model: str, file: str, flag: str = ""
) -> Evaluation:
    """The one dataset on which to fit the model. Raises `InputError` if there is not just one.

    An error names the arguments "model" and "dataset", each after `flag`.
    """
    chosen = [e for e in evaluations if model in e.study.models(e.name)]
    untrained = chosen[0].study.untrained(model) if chosen else [model]
    if untrained:
        problem = f'"{model}" is no estimator that this study trains, so there is nothing to fit.'
        if untrained != [model]:
            problem = (
                f'"{model}" blends "{untrained[0]}", which was trained elsewhere, so it cannot be '
                "fitted here. Give that member an estimator or a factory, or blend without it."
            )
        raise InputError([Problem(file, f"{flag}model", problem)])
    if len(chosen) > 1:
        names = ", ".join(evaluation.name for evaluation in chosen)
        problem = f'"{model}" is on {len(chosen)} datasets. Choose from: {names}.'
        raise InputError([Problem(file, f"{flag}dataset", problem)])
    return chosen[0]


def fit_for_use(
    evaluation: Evaluation,
    model: str,
    pool: Pool,
    cache: Cache,
    progress: Progress,
    *,
    all_rows: bool,
    output: str | PathLike[str] | None,
) -> Any:
    """A model's pipeline, with its metadata, which is also written to any `output`.

    Closes `pool`. Raises `FitFailed` if a fit fails.
    """
    if output is not None:
        check_model_file(Path(output), files_read([evaluation]))
    pipeline = _fitted(evaluation, model, pool, cache, progress, all_rows=all_rows)
    if output is not None:
        code = evaluation.experiment.code
        write_model_file(Path(output), pipeline, code, files_read([evaluation]), progress.warn)
    return pipeline


def _fitted(
    evaluation: Evaluation,
    model: str,
    pool: Pool,
    cache: Cache,
    progress: Progress,
    *,
    all_rows: bool,
) -> Any:
    experiment, models = evaluation.experiment, evaluation.experiment.models
    rows = experiment.dataset.distinct_rows if all_rows else experiment.development_rows
    try:
        with pool:
            void = find_voids(evaluation, [model], pool, cache, progress)[model]
            winner = _tuned(evaluation, model, rows, pool, cache, progress)
            members = {}
            for name in models[model].learner.shares:
                with prefixed(f'its member "{name}": '):
                    members[name] = _tuned(evaluation, name, rows, pool, cache, progress).candidate
        tuned = {name: models[name].learner.tuned(values) for name, values in members.items()}
        learner = models[model].learner.tuned(winner.candidate).with_members(tuned)
        dataset = _with_booleans(_without_unseen(experiment.dataset))
        training = Training(dataset, Split(rows, rows[:0]))
        # One thread, as in a build: more threads could change the order of floating-point sums.
        with (
            experiment.code.on_path(),
            threadpool_limits(1),
            parallel_config(backend="sequential"),
            blaming("A fit raised"),
        ):
            pipeline = learner.fit_pipeline(training, winner.threshold)
    except Refused as refusal:
        place = f"{evaluation.study.name}/{evaluation.name}/{model}"
        raise FitFailed(f"{place}: {without_markers(str(refusal))}") from None
    saved, training = learner.as_fitted(training)
    schema = training.dataset.metadata.schema
    columns = {
        name: training.dataset.columns[name].take(training.split.train) for name in saved.features
    }
    pipeline.evalreport_ |= _metadata(evaluation, model, winner, schema, columns) | {
        "rows": len(training.split.train),
        "void": [reason.model_dump() for reason in void],
    }
    if void:
        progress.warn(void_warning(model, void, "they say nothing of how this fit will do"))
    progress.inform(
        f"Fitted {model} on {len(training.split.train):,} of "
        f"{count(len(dataset.distinct_rows), 'row')}."
    )
    if "forecast" in pipeline.evalreport_:
        assert dataset.history is not None
        pipeline.evalreport_["forecast"]["horizon"] = reach_of(experiment, dataset.history)
        progress.inform(
            f"It holds {'the last' if saved is not learner else 'all'} values of each series, from "
            "which `evalreport predict` forecasts the next steps."
        )
    for name, candidate in members.items():
        facts = pipeline.evalreport_["members"][name]
        facts["params"] = as_params(candidate)
        settings = _settings(evaluation, name, candidate, facts["rounds"])
        progress.inform(" ".join([f"Member {name}: {percent(facts['share'])}.", *settings]))
    for line in _settings(evaluation, model, winner.candidate, pipeline.evalreport_["rounds"]):
        progress.inform(line)
    if winner.threshold is not None:
        progress.inform(_threshold(evaluation, model, winner.threshold, pipeline))
    options = _read_csv_options(schema.learnt(columns))
    if options:
        progress.inform(
            f"For a file like the study's, give pandas.read_csv its separator and {options}."
        )
    sources = evaluation.inputs.part(learner.code_names).imports.sources
    if sources:
        progress.inform(
            f"It may need your own code where it is loaded: {', '.join(sorted(sources))}."
        )
    for text in cache.warnings():
        progress.warn(text)
    return pipeline


def _settings(
    evaluation: Evaluation, name: str, candidate: Candidate, rounds: int | None
) -> Iterator[str]:
    """Lines that give the fitted model's parameters, with secrets masked."""
    dataset, model = evaluation.experiment.dataset, evaluation.experiment.models[name]
    masked = evaluation.secrets().parameters
    if candidate:
        yield f"Tuned on those rows: {parameters(masked(as_params(candidate)))}."
    stated = {
        key if step.role == "estimator" else f"{step.name}.{key}": value
        for step in model.learner.steps(dataset, candidate)
        if step.role != "encoding" or step.column is not None
        for key, value in masked(step.params).items()
    }
    if stated:
        yield f"Set by the study: {parameters(stated)}."
    if rounds is not None:
        yield f"Early stopping kept {count(rounds, 'round')}."


def _threshold(evaluation: Evaluation, name: str, threshold: float, pipeline: Any) -> str:
    """The line that gives the fitted model's threshold."""
    task, tuning = evaluation.experiment.dataset.task, evaluation.experiment.models[name].tuning
    scale = "probability" if hasattr(pipeline, "predict_proba") else "decision score"
    metric = tuning.threshold_metric if tuning else None
    origin = f"tuned on those rows for {metric.info.spoken}" if metric else "set by the study"
    return (
        f'Threshold: it predicts "{task.positive_title}" from a {scale} of '
        f"{parameter(threshold)}, {origin}."
    )


def _without_unseen(dataset: Dataset) -> Dataset:
    """The dataset with no value counted as unseen: the fit learns the test file's values too."""
    return replace(dataset, columns={n: replace(c, unseen=0) for n, c in dataset.columns.items()})


def _with_booleans(dataset: Dataset) -> Dataset:
    """The dataset with True and False as its classes, if pandas reads its target as those."""
    labels = dataset.task.labels
    # They must sort as the text does, since a parameter such as `priors` goes by that order.
    in_order = [label.lower() for label in sorted(labels)] == ["false", "true"]
    if not (dataset.metadata.target_reads_as_boolean and in_order):
        return dataset
    classes = tuple(label.lower() == "true" for label in labels)
    return replace(dataset, task=replace(dataset.task, classes=classes))


def _read_csv_options(schema: Schema) -> str:
    """The `pandas.read_csv` options needed so that it does not alter the pipeline's inputs."""
    fields = schema.fields.values()
    categories = [field for field in fields if isinstance(field, CategoryField)]
    has_commas = any(isinstance(field, NumberField) and field.decimal == "," for field in fields)
    has_near_twins = any(
        set(field.values) - set(field.aliases.values()) and not field.exact for field in categories
    )
    # In a column with an empty cell, pandas parses long codes as floats and loses digits.
    has_long_codes = any(
        value.isdigit() and len(value) > 15 for field in categories for value in field.values
    )
    # As text, 2.500 is left for the pipeline to read. thousands="." would spoil 03.04.2023.
    options = ["dtype=str"] if has_commas or has_near_twins or has_long_codes else []
    if any(set(field.values) & set(PANDAS_MISSING) - {field.blank} for field in categories):
        options.append("keep_default_na=False")
    return ", ".join(options)


def _tuned(
    evaluation: Evaluation, name: str, rows: Array, pool: Pool, cache: Cache, progress: Progress
) -> Trial:
    """Tunes the model on inner splits of `rows`, and returns the best trial."""
    experiment = evaluation.experiment
    model = experiment.models[name]
    if model.tuning is None:
        return Trial({}, threshold=model.threshold)
    experiment = experiment.tuning_on(name, rows)
    tuning = experiment.models[name].tuning
    assert tuning is not None
    with evaluation.runner(pool, cache, progress, experiment, tuning.count_fits()) as runner:
        run = tune(experiment, runner)[name]
    if run.error:
        raise Refused(run.error)
    return run.winners[0]


def _metadata(
    evaluation: Evaluation, model: str, winner: Trial, schema: Schema, columns: Columns
) -> dict[str, Any]:
    """The metadata to save in the pipeline's `evalreport_` attribute, as plain Python values."""
    study, dataset = evaluation.study, evaluation.experiment.dataset
    return {
        "study": study.name,
        "source": published_source(study.source, evaluation.secrets()),
        "dataset": evaluation.name,
        "model": model,
        "task": dataset.task.name,
        "target": dataset.target_name,
        "labels": list(dataset.task.classes),
        "titles": dataset.task.titles,
        "positive": dataset.task.positive_label,
        "positive_is_a_guess": dataset.task.positive_is_a_guess,
        "features": list(columns),
        "schema": schema.learnt(columns).as_plain(),
        "own": own_forms(columns, schema),
        "id": dataset.metadata.id_name,
        "read": study.spec.datasets[evaluation.name].read.model_dump(exclude_unset=True),
        "training_rows": record_of(columns) if columns else {},
        "data_hash": dataset.hash,
        "params": as_params(winner.candidate),
        "threshold": winner.threshold,
        "versions": library_versions(study),
    }
