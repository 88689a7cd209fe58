"""Each model's test predictions as one table, for `Report.predictions` and for export."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalreport.data.dataset import Dataset
from evalreport.data.outside.columns import ANSWER, EXPORTED, SCORE
from evalreport.execution.experiment import Experiment
from evalreport.execution.phases import Fits
from evalreport.metrics.prediction import Array, Prediction

WEIGHT, RUN = "weight", "run"


@dataclass(frozen=True)
class PredictionTable:
    """The test predictions in `fits`, which are keyed by dataset and model."""

    experiments: Mapping[str, Experiment]
    fits: Mapping[tuple[str, str], Fits]

    @property
    def columns(self) -> list[str]:
        headers = {
            column: None
            for *_, dataset, _, prediction in self._parts()
            for column in _tables(dataset, prediction)
        }
        by_kind = sorted(headers, key=lambda column: column.startswith(SCORE))
        is_weighted = any(experiment.dataset.weights for experiment in self.experiments.values())
        has_runs = any(
            self.experiments[name].models[model].learner.runs for name, model in self.fits
        )
        return [*EXPORTED, *[RUN] * has_runs, *by_kind, *([WEIGHT] if is_weighted else []), ANSWER]

    def blocks(self, *, as_text: bool) -> Iterator[dict[str, Array]]:
        """The columns that each model has on each split, in each run. An empty cell is None.

        Classes have the type that they have in the data or, `as_text`, the spelling of the pages.
        """
        for name, model, run, split, dataset, rows, prediction in self._parts():
            task, nothing = dataset.task, np.full(len(rows), None)
            classes = task.labels if as_text else task.classes
            predicted = _decoded(classes, prediction.values) if prediction.has_values else nothing
            cells = [
                *(np.full(len(rows), cell, object) for cell in (name, model, split)),
                dataset.ids[rows],
                # A graded item has no target, and its "prediction" is its grade.
                _decoded(classes, dataset.y[rows]) if task.has_target else nothing,
                predicted,
            ]
            names = self.experiments[name].models[model].learner.runs
            answers = _answers(self.experiments[name], model, run, split)
            if answers is None:
                answers = predicted if task.has_target else nothing
            yield {
                **dict(zip(EXPORTED, cells, strict=True)),
                RUN: np.full(len(rows), names[run], object) if names else nothing,
                **_tables(dataset, prediction),
                WEIGHT: dataset.weights.values[rows] if dataset.weights else np.ones(len(rows)),
                ANSWER: answers,
            }

    def frame(self) -> pd.DataFrame:
        blocks = [*map(pd.DataFrame, self.blocks(as_text=False))]
        if not blocks:
            return pd.DataFrame(columns=self.columns)
        frame = pd.concat(blocks, ignore_index=True)[self.columns].infer_objects()
        return frame.assign(split=_whole(frame["split"]), id=_whole(frame["id"]))

    def _parts(self) -> Iterator[tuple[str, str, int, str, Dataset, Array, Prediction]]:
        for (name, model), outer in self.fits.items():
            for split, dataset, rows, prediction in _test_predictions(
                self.experiments[name], outer
            ):
                for run, of_run in enumerate(prediction.runs):
                    yield name, model, run, split, dataset, rows, of_run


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


def _decoded(classes: Sequence[object], values: Array) -> Array:
    # An answer that matches no class has the code -1.
    return np.array([*classes, None], object)[values] if classes else values


def _answers(experiment: Experiment, model: str, run: int, split: str) -> Array | None:
    """A model's raw answers for a split, or None if they were not read from a file."""
    named = experiment.named_splits.get(split)
    learner = experiment.models[model].learner
    answers = learner.run_answers[run] if learner.run_answers else learner.answers
    written = answers.get(named.hash if named else split)
    return None if written is None else np.asarray(written, object)


def _tables(dataset: Dataset, prediction: Prediction) -> dict[str, Array]:
    """Each column of the probabilities, scores and quantiles, by its header."""
    return {
        header: table[:, index]
        for kind, table in prediction.tables.items()
        for index, header in enumerate(dataset.task.headers(kind))
    }


def _whole(names: pd.Series) -> pd.Series:
    """Names as integers if all are spelt as such, so that they join with the user's own table."""
    distinct = pd.Series(names.unique()).astype(str)
    is_whole = distinct.str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all()
    return names.astype("int64" if is_whole else str)
