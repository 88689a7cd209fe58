"""Exports a study's splits or test predictions as CSV, in a form that a study can read back."""

import contextlib
import csv
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from evalreport.commands.voids import find_voids, void_warning
from evalreport.compiler.evaluation import Evaluation, files_read
from evalreport.compiler.load import load_one
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from evalreport.core.errors import OutputError
from evalreport.core.outputs import check_file, write_file
from evalreport.data.dataset import Dataset
from evalreport.data.io.formats import FORMATS
from evalreport.data.io.packing import ARCHIVES
from evalreport.data.outside.columns import ANSWER, EXPORTED, PROBABILITY, SCORE
from evalreport.execution.experiment import Experiment
from evalreport.execution.phases import Fits, run_experiment
from evalreport.execution.pool import Pool
from evalreport.metrics.prediction import Array, Prediction
from evalreport.results.base import BASELINE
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


def _test_predictions(
    experiment: Experiment, outer: Fits
) -> Iterator[tuple[str, Dataset, Array, Prediction]]:
    """Yields (name, dataset, rows, prediction) for each split and external set."""
    for (key, split), test in zip(experiment.named_splits.items(), outer.test, strict=False):
        yield key, experiment.dataset, split.test, test
    if not outer.results:
        return
    for key, prediction in outer.results[-1].external.items():
        if isinstance(prediction, Prediction):
            yield (
                key,
                experiment.dataset.externals[key],
                np.arange(len(prediction.values)),
                prediction,
            )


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
            evaluation.experiment = whole.only(names)
            with evaluation.runner(pool, fit_cache, progress) as runner:
                runs = run_experiment(evaluation.experiment, runner)
            fits |= {(evaluation.name, name): run.outer for name, run in runs.items()}
        progress.tally()
    progress.warnings.extend(fit_cache.warnings())
    failures = {"/".join((study.stem, *key)): f.error for key, f in fits.items() if f.error}
    rows = _prediction_rows({e.name: e.experiment for e in evaluations}, fits)
    return Export(rows, failures, command, files_read(evaluations))


def _weight_column(experiments: Mapping[str, Experiment]) -> list[str]:
    return ["weight"] if any(e.dataset.weights for e in experiments.values()) else []


def _weights(dataset: Dataset, rows: Array) -> Iterable[float]:
    return dataset.weights.values[rows].tolist() if dataset.weights else repeat(1.0)


def _ids(dataset: Dataset, rows: Array) -> Iterator[str]:
    return (guarded(str(row_id)) for row_id in dataset.ids[rows].tolist())


def _values(dataset: Dataset, values: Array) -> list[object]:
    # An answer that matches no class has the code -1, and is exported as an empty cell.
    labels = [*map(guarded, dataset.task.labels), ""]
    return [labels[code] for code in values] if dataset.target.categories else list(values.tolist())


def _answers(experiment: Experiment, model: str, split: str) -> Iterable[str] | None:
    """A model's raw answers for a split, or None if they were not read from a file."""
    named = experiment.named_splits.get(split)
    written = experiment.models[model].learner.answers.get(named.hash if named else split)
    return None if written is None else map(guarded, written.tolist())


def _rankings(dataset: Dataset, prediction: Prediction) -> dict[str, Array]:
    """The column of probabilities or scores for each class, by its header."""
    return {
        prefix + label: table[:, code]
        for prefix, table in ((PROBABILITY, prediction.probabilities), (SCORE, prediction.scores))
        if table is not None
        for code, label in enumerate(dataset.task.labels)
    }


def _prediction_rows(
    experiments: Mapping[str, Experiment], fits: Mapping[tuple[str, str], Fits]
) -> Iterator[Sequence[object]]:
    parts = [
        (name, model, key, dataset, rows, test, _rankings(dataset, test))
        for (name, model), outer in fits.items()
        for key, dataset, rows, test in _test_predictions(experiments[name], outer)
    ]
    extra = sorted(
        dict.fromkeys(column for *_, rankings in parts for column in rankings),
        key=lambda column: column.startswith(SCORE),
    )
    weighted = _weight_column(experiments)
    yield *EXPORTED, *extra, *weighted, ANSWER
    for name, model, key, dataset, rows, test, rankings in parts:
        values = _values(dataset, test.values)
        yield from zip(
            *(repeat(guarded(cell)) for cell in (name, model, key)),
            _ids(dataset, rows),
            # A graded item has no target, and its "prediction" is its grade.
            repeat("") if not dataset.task.has_target else _values(dataset, dataset.y[rows]),
            values,
            *(rankings[header].tolist() if header in rankings else repeat("") for header in extra),
            *(_weights(dataset, rows) for _ in weighted),
            _answers(experiments[name], model, key)
            or (repeat("") if not dataset.task.has_target else values),
            strict=False,
        )
