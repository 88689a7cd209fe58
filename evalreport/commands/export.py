"""Exports a study's scores as CSV, or its splits or predictions, which a study can read back."""

import contextlib
import csv
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from evalreport.compiler.build import evaluate
from evalreport.compiler.evaluation import Evaluation, files_read
from evalreport.compiler.load import choose, load_one, load_study
from evalreport.compiler.predictions import PredictionTable
from evalreport.compiler.progress import Progress
from evalreport.compiler.voids import find_voids, void_warning
from evalreport.core.cache import Cache
from evalreport.core.errors import OutputError
from evalreport.core.outputs import check_file, write_file
from evalreport.data.dataset import Dataset
from evalreport.data.io.formats import FORMATS
from evalreport.data.io.packing import ARCHIVES
from evalreport.execution.experiment import Experiment
from evalreport.execution.phases import Fits
from evalreport.execution.pool import Pool
from evalreport.metrics.prediction import Array
from evalreport.report import frames
from evalreport.results.base import BASELINE, SUITE
from evalreport.tasks.labels import guarded

_NOT_CSV = {
    *ARCHIVES,
    *(suffix for form in FORMATS if ".csv" not in form.suffixes for suffix in form.suffixes),
}
_SPLITS = ("dataset", "split", "id", "role")


@dataclass(frozen=True)
class Export:
    """A table to write as CSV. `command` made it from the input files in `reads`.

    `failures` maps STUDY/DATASET/MODEL to the error of each model that failed.
    """

    rows: Iterable[Sequence[object]]
    failures: Mapping[str, str]
    command: str = ""
    reads: Collection[Path] = ()

    def lines(self) -> Iterator[str]:
        # A writer returns what its file's `write` does. Before Python 3.13, it quotes a cell with
        # a carriage return only if lines end in one.
        writer = csv.writer(SimpleNamespace(write=lambda line: f"{line[:-2]}\n"))
        return map(writer.writerow, self.rows)

    def save(self, path: Path) -> None:
        write_file(path, self.command, self.reads, map(str.encode, self.lines()))


def check_table(path: Path, command: str, reads: Collection[Path]) -> None:
    """Raises `OutputError` if `path` may not be written, or has another format's suffix."""
    if path.suffix.lower() in _NOT_CSV:
        raise OutputError(
            f"{command} writes plain CSV, and {path.name} is no name for that. Use .csv."
        )
    check_file(path, command, reads)


def _check_output(output: Path | None, command: str, evaluations: Sequence[Evaluation]) -> None:
    if output is None:
        return
    check_table(output, command, files_read(evaluations))
    glob = evaluations[0].inputs.glob_over(output)
    if glob:
        raise OutputError(f"The study would read {output} as one of {glob}. Write elsewhere.")


def export_splits(study: Path, dataset: str | None, output: Path | None = None) -> Export:
    """Returns each row's id and role in each split. Raises if `output` may not be written."""
    evaluations, command = load_one(study, dataset, files=False), "export --splits"
    _check_output(output, command, evaluations)
    experiments = {evaluation.name: evaluation.experiment for evaluation in evaluations}
    weighted = _weight_column(experiments)
    rows = (
        row
        for name, experiment in experiments.items()
        for key, role, owner, positions in _split_rows(experiment)
        for row in zip(
            *(repeat(guarded(name)), repeat(guarded(key)), _ids(owner, positions), repeat(role)),
            *(_weights(owner, positions) for _ in weighted),
            strict=False,
        )
    )
    return Export(chain([(*_SPLITS, *weighted)], rows), {}, command, files_read(evaluations))


def _split_rows(experiment: Experiment) -> Iterator[tuple[str, str, Dataset, Array]]:
    """Yields (split name, "train" or "test", dataset, rows) for each split and external set."""
    dataset, refit = experiment.dataset, experiment.refit
    for key, split in experiment.named_splits.items():
        yield from ((key, "train", dataset, split.train), (key, "test", dataset, split.test))
    for key, external in dataset.externals.items():
        assert refit is not None
        yield key, "train", dataset, refit.train
        yield key, "test", external, np.arange(len(external.y))


def export_predictions(
    study: Path,
    dataset: str | None,
    model: str | None,
    jobs: int | None,
    cache: Path | None,
    progress: Progress,
    output: Path | None = None,
) -> Export:
    """Returns the test predictions of the named model, or of every model but the baseline.

    Raises before any fit if `output` may not be written.
    """
    evaluations, fits = load_one(study, dataset, model), dict[tuple[str, str], Fits]()
    command, fit_cache = "export --predictions", Cache(cache)
    _check_output(output, command, evaluations)
    with Pool(jobs) as pool, contextlib.redirect_stdout(sys.stderr):
        for evaluation in evaluations:
            whole = evaluation.experiment
            names = [
                name for name in whole.models if name == model or (not model and name != BASELINE)
            ]
            for name, void in find_voids(evaluation, names, pool, fit_cache, progress).items():
                if void:
                    place = f"{evaluation.name}/{name}"
                    progress.warn(void_warning(place, void, "these predictions mislead"))
            runs = evaluation.runs(names, pool, fit_cache, progress)
            fits |= {(evaluation.name, name): run.outer for name, run in runs.items()}
        progress.tally()
    progress.warnings.extend(fit_cache.warnings())
    failures = {"/".join((study.stem, *key)): f.error for key, f in fits.items() if f.error}
    rows = _prediction_rows(PredictionTable({e.name: e.experiment for e in evaluations}, fits))
    return Export(rows, failures, command, files_read(evaluations))


def export_scores(
    study: Path,
    dataset: str | None,
    model: str | None,
    jobs: int | None,
    cache: Path | None,
    progress: Progress,
    output: Path | None = None,
) -> Export:
    """Returns the rows of `Report.scores`, for all datasets and models or those that are named."""
    command, project_cache = "export --scores", Cache(cache)
    evaluations = load_study(study, project_cache, progress)
    chosen = [evaluation.name for evaluation in choose(evaluations, study, dataset, model)]
    _check_output(output, command, evaluations)
    with Pool(jobs) as pool, contextlib.redirect_stdout(sys.stderr):
        results = evaluate(evaluations, pool, project_cache, progress)
        progress.tally()
    progress.warnings.extend(project_cache.warnings())
    table, failures = frames.scores(results), {}
    for name in chosen:
        for key, result in results.datasets[name].models.items():
            if model in (None, key) and result.void:
                progress.warn(void_warning(f"{name}/{key}", result.void, "these rows mislead"))
            if model in (None, key) and result.error:
                failures[f"{study.stem}/{name}/{key}"] = result.error
    parts = chosen if dataset else [SUITE, *chosen]
    rows = (row for row in table.rows if row[0] in parts and model in (None, row[1]))
    cells = [[*map(_cell, row)] for row in ([*table.columns], *rows)]
    return Export(cells, failures, command, files_read(evaluations))


def _weight_column(experiments: Mapping[str, Experiment]) -> list[str]:
    return ["weight"] if any(e.dataset.weights for e in experiments.values()) else []


def _weights(dataset: Dataset, rows: Array) -> Iterable[float]:
    return dataset.weights.values[rows].tolist() if dataset.weights else repeat(1.0)


def _ids(dataset: Dataset, rows: Array) -> Iterator[str]:
    return (guarded(str(row_id)) for row_id in dataset.ids[rows].tolist())


def _prediction_rows(table: PredictionTable) -> Iterator[Sequence[object]]:
    yield (columns := table.columns)
    for block in table.blocks(as_text=True):
        cells = (
            map(_cell, block[name].tolist()) if name in block else repeat("") for name in columns
        )
        yield from zip(*cells, strict=False)


def _cell(value: object) -> object:
    return guarded(value) if isinstance(value, str) else value
