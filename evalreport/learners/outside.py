"""The learner whose predictions were made elsewhere."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath

import numpy as np

from evalreport.core.errors import Answer, Refused, prefixed, question, within
from evalreport.core.hashing import digest
from evalreport.data.dataset import Dataset
from evalreport.data.io.arrays import Arrays, read_arrays
from evalreport.data.io.sources import read_file
from evalreport.data.outside.arrays import array_table, listed_classes
from evalreport.data.outside.columns import OutsidePrediction, classes_in, read_prediction
from evalreport.data.outside.direction import Lean, lean_of
from evalreport.data.outside.globs import ask_if_by_dataset, check_own_files
from evalreport.data.outside.join import JoinedRows, by_external, identified, join, rows_of
from evalreport.data.outside.runs import FILE, by_run
from evalreport.data.outside.split_column import find_split_column
from evalreport.data.parsing.cells import Cells
from evalreport.learners.learner import UNKNOWN_TRAINING_ROWS, Learner, Traits
from evalreport.metrics.prediction import Prediction
from evalreport.resampling.splits import Split, split_names
from evalreport.resampling.splitter import Splitter
from evalreport.results.base import BASELINE
from evalreport.results.findings import Reading
from evalreport.results.wording import quoted
from evalreport.study.problems import Problems
from evalreport.study.schema.models import ModelSpec
from evalreport.study.schema.outside import PredictionsSpec
from evalreport.study.schema.study import StudySpec
from evalreport.study.schema.tables import FileKey
from evalreport.tasks.labels import UNMATCHED, as_typed, fold
from evalreport.tasks.task import Task
from evalreport.usercode.builder import Builder


@dataclass(frozen=True, eq=False, kw_only=True)
class OutsidePredictions(Learner):
    """Predictions read from a file or column, keyed by split hash.

    `by_split` is True if each split has its own predictions, and False if one model made them all.
    """

    trains = False

    name: str
    spec: PredictionsSpec
    predictions: Mapping[str, Prediction] = field(default_factory=dict)
    by_split: bool = False
    # The study's other datasets and models, whose rows a file may hold too.
    datasets: Sequence[str] = ()
    models: Sequence[str] = ()
    padded_id: tuple[str, str] | None = None

    @classmethod
    def of(
        cls, name: str, spec: ModelSpec, study: StudySpec, builder: Builder, **_: object
    ) -> Learner:
        assert spec.predictions is not None
        return cls(
            code=builder.code,
            name=name,
            spec=spec.predictions,
            datasets=[*study.datasets],
            models=[*study.models, BASELINE],
        )

    def _on(self, dataset: str) -> "OutsidePredictions":
        """The learner whose path has its placeholders filled. Only the latest is kept in memory."""
        path = self.spec.path and FileKey.filled(self.spec.path, dataset, self.name)
        if path not in self._filled:
            self._filled.clear()
            self._filled[path] = replace(self, spec=self.spec.model_copy(update={"path": path}))
        return self._filled[path]

    @cached_property
    def _filled(self) -> dict[str | None, "OutsidePredictions"]:
        return {}

    def known_classes(self, name: str) -> Sequence[str]:
        return self._on(name)._known_classes(name)

    def own_split(self, name: str, dataset: Dataset) -> Split | None:
        return self._on(name)._own_split(name, dataset)

    def bound(self, name: str, splitter: Splitter, problems: Problems) -> Learner:
        learner, folder, path = self._on(name), self.code.folder, self.spec.path
        if path is None or learner.spec.path is None:
            return learner._bound(name, splitter, problems)
        with within("predictions"):
            paths = (FileKey.filled(path, d, m) for d in self.datasets for m in self.models)
            check_own_files(folder, learner.spec.path, dict.fromkeys(paths))
            is_shared = "{dataset}" not in path and not learner._names_datasets()
            # Tables whose ids differ between the datasets can be read as one.
            if is_shared and (self.spec.is_array or self.spec.run == FILE):
                ask_if_by_dataset(folder, learner.spec.path, self.datasets)
        try:
            return learner._bound(name, splitter, problems)
        except Refused:
            if is_shared:
                with within("predictions"):
                    ask_if_by_dataset(folder, learner.spec.path, self.datasets)
            raise

    def _names_datasets(self) -> bool:
        return not self.spec.is_array and "dataset" in map(fold, self._file.table.names)

    def _known_classes(self, name: str) -> Sequence[str]:
        # Whatever is wrong with the file is reported by `bound`.
        with suppress(Refused):
            if self.spec.is_array:
                return listed_classes(self._arrays, self.spec)
            return classes_in(self._rows_for(name)[0]) if self.spec.path else ()
        return ()

    def _own_split(self, name: str, dataset: Dataset) -> Split | None:
        with suppress(Refused):
            cells, rows = dataset.metadata.predictions, np.arange(len(dataset.y))
            if self.spec.is_array:
                if not any("split" in map(fold, arrays) for arrays in self._arrays.values()):
                    return None
                cells = array_table(self._arrays, self.spec, dataset).cells
            elif self.spec.path is not None:
                cells = self._rows_for(name)[0]
            if cells and self.spec.path is not None:
                cells, _ = by_external(cells, list(dataset.externals))
            if cells and (split_column := find_split_column(cells)):
                rows = identified(cells, dataset)[1] if self.spec.path else rows
                test = np.setdiff1d(rows[split_column.test], [UNMATCHED])
                return Split(np.setdiff1d(rows[split_column.train], [UNMATCHED, *test]), test)
        return None

    def _bound(self, name: str, splitter: Splitter, problems: Problems) -> Learner:
        spec, dataset, run, readings = self.spec, splitter.dataset, self.spec.run, []
        with within("predictions"):
            if spec.path is None:
                assert dataset.metadata.predictions is not None
                cells = dataset.metadata.predictions
            elif spec.is_array:
                cells, run, reading = array_table(self._arrays, spec, dataset)
                readings.append(Reading(text=reading, model=self.name))
            else:
                cells, refusals = self._rows_for(name)
                for refusal in refusals[:-1]:
                    problems.at("predictions").add(refusal)
                if refusals:
                    raise refusals[-1]
            _check_class(spec, name, dataset.task)
            with within("run"):
                of_runs = by_run(cells, run)
            runs = {}
            for key, of_run in of_runs.items():
                with prefixed(f"in the run {quoted(key)}, " * (len(of_runs) > 1)):
                    runs[key] = self._of_run(of_run, splitter)
            learner = replace(_together(runs), readings=tuple(readings))
        return learner if spec.score is None else learner._with_direction(splitter)

    def _of_run(self, cells: Cells, splitter: Splitter) -> "OutsidePredictions":
        """The learner with the predictions of one run, which are in these `cells`."""
        spec, dataset, splits = self.spec, splitter.dataset, split_names(*splitter.outer)
        tests = {key: split.test for key, split in splits.items()}
        if spec.path is None:
            joined = JoinedRows(list(tests.values()))
            others = {
                n: e.metadata.predictions
                for n, e in dataset.externals.items()
                if e.metadata.predictions
            }
        else:
            cells, others = by_external(cells, list(dataset.externals))
            joined = join(cells, dataset, tests)
        split_column = find_split_column(cells)
        # Rows that are never tested need no answer.
        used = np.unique(np.concatenate(joined.places))
        whole, written, unmatched = read_prediction(cells.take(used), spec, dataset.task)
        external = {
            n: self._predict_external(external_set, others.get(n))
            for n, external_set in dataset.externals.items()
        }
        places = {
            split.hash: np.searchsorted(used, rows)
            for split, rows in zip(splits.values(), joined.places, strict=True)
        }
        answers = (
            {} if written is None else {key: written.iloc[rows] for key, rows in places.items()}
        )
        for key, outcome in external.items():
            if isinstance(outcome, OutsidePrediction) and outcome.answers is not None:
                answers[key] = outcome.answers
        traits = Traits(None, whole.probabilities is not None, whole.scores is not None)
        return replace(
            self,
            traits=traits,
            predictions={key: whole.take(rows) for key, rows in places.items()},
            answers=answers,
            by_split=not joined.fixed or dataset.backtest is not None,
            unmatched=unmatched,
            external={
                n: s.prediction if isinstance(s, OutsidePrediction) else s
                for n, s in external.items()
            },
            retested=int(split_column.train[used].sum()) if split_column else 0,
            padded_id=joined.padded,
        )

    def lean(self, splitter: Splitter) -> Lean:
        """How well the score, in the study's direction, ranks the rows that rank the models."""
        splits, truth = splitter.outer[0], splitter.dataset.truth
        runs = Prediction.join([self.predictions[s.hash] for s in splits.first_repeat]).runs
        scores = [run.scores[:, truth.positive] for run in runs if run.scores is not None]
        return Lean.of_runs([lean_of(of_run, truth.take(splits.tested)) for of_run in scores])

    def _with_direction(self, splitter: Splitter) -> "OutsidePredictions":
        """Sets the score's sign. Raises a question if neither the study nor the data give it."""
        if self.spec.given("higher_is_positive"):
            return replace(self, score_sign=1 if self.spec.higher_is_positive else -1)
        lean, column = self.lean(splitter), quoted(self.spec.score or "")
        positive = quoted(splitter.dataset.task.positive_title or "")
        if lean.side > 0:
            text = f"A higher score in {column} is taken to mean {positive}, as the data show."
            return replace(self, score_sign=1, readings=(Reading(text=text, model=self.name),))
        shown = "do not show which way it runs"
        if lean.side:
            shown = f"show that {positive} goes with low scores"
        answers = [
            Answer(f"a {end} score means {positive}", "predictions.higher_is_positive", is_higher)
            for end, is_higher in (("lower", False), ("higher", True))
        ]
        raise question(
            f"the score in column {column} has no stated direction, and the data {shown}.",
            *(answers if lean.auc < 0.5 else answers[::-1]),
            key="predictions",
        )

    @cached_property
    def _arrays(self) -> dict[str, Arrays]:
        return read_arrays(self.code.folder / (self.spec.path or ""))

    @cached_property
    def _file(self) -> Cells:
        path, spec = self.code.folder / (self.spec.path or ""), self.spec
        return Cells(
            read_file(path, spec.column or spec.score or "prediction", spec.read), spec.read
        )

    def _rows_for(self, name: str) -> tuple[Cells, list[Refused]]:
        """Returns the file's rows for this model and dataset, and any errors in selecting them."""
        cells, refusals = self._file, []
        for column, default, stated, names in (
            ("dataset", name, self.spec.dataset, self.datasets),
            ("model", self.name, self.spec.model, self.models),
        ):
            try:
                rest = [other for other in names if other != (stated or default)]
                cells = rows_of(cells, column, default, stated, rest)
            except Refused as refusal:
                refusals.append(refusal)
        return cells, refusals

    def _predict_external(self, external: Dataset, cells: Cells | None) -> OutsidePrediction | str:
        if cells is None:
            return "Its file has no row whose split is the name of this external set."
        if lacking := [name for name in self.spec.dataset_columns if not cells.table.has(name)]:
            return f"This external set has no column {quoted(lacking[0])}."
        with prefixed(f"for {external.title}, "):
            if self.spec.path is not None:
                cells = cells.take(
                    join(cells, external, {"0": np.arange(len(external.y))}).places[0]
                )
            return read_prediction(cells, self.spec, external.task)

    @property
    def hashes(self) -> tuple[str, ...]:
        return (digest("outside", self.name),)

    @property
    def follows_splits(self) -> bool:
        return self.by_split

    def given(self, split: Split) -> Prediction | None:
        return self.predictions[split.hash] if len(split.test) else Prediction(split.test)

    def notes(self, splitter: Splitter, tests: Sequence[Prediction]) -> list[str]:
        path, caveat = self.spec.path, UNKNOWN_TRAINING_ROWS
        origin = (
            PurePath(path).name if path else f"the column {quoted(self.spec.dataset_columns[0])}"
        )
        if splitter.dataset.backtest:
            caveat = "That each knew nothing after its cutoff cannot be checked."
        elif self.by_split:
            caveat = "They go by this study's splits; how each was trained cannot be checked."
        notes = [f"Its predictions were made elsewhere, and read from {origin}. {caveat}"]
        if self.spec.run and not self.runs:
            notes.append("The study asks for its runs, and there is only one.")
        if self.spec.score is not None:
            notes.append(
                f"Its score, {quoted(self.spec.score)}, is no probability: a "
                f"{'lower' if self.score_sign == -1 else 'higher'} one means "
                f"{quoted(splitter.dataset.task.positive_title or '')}."
            )
        return notes


def _together(runs: Mapping[str, OutsidePredictions]) -> OutsidePredictions:
    """One learner from that of each run. All must give the same kinds of prediction."""
    (first_name, first), learners = next(iter(runs.items())), runs.values()
    if len(runs) == 1:
        return first
    for name, run in runs.items():
        if _kinds(run) != _kinds(first):
            raise Refused(
                f"the runs {quoted(first_name)} and {quoted(name)} do not fill the same columns, "
                "or only one of them names its splits. Save every run in the same way."
            )
    return replace(
        first,
        runs=tuple(runs),
        run_answers=[run.answers for run in learners],
        predictions={
            key: Prediction.of_runs([run.predictions[key] for run in learners])
            for key in first.predictions
        },
        external={key: _on_external(runs, key) for key in first.external},
        unmatched=[*dict.fromkeys(answer for run in learners for answer in run.unmatched)],
        retested=max(run.retested for run in learners),
        padded_id=next(filter(None, (run.padded_id for run in learners)), None),
    )


def _kinds(run: OutsidePredictions) -> tuple[bool, list[str]]:
    return run.by_split, [*next(iter(run.predictions.values())).arrays]


def _on_external(runs: Mapping[str, OutsidePredictions], key: str) -> Prediction | str:
    """Every run's prediction for an external set, or why some run has none."""
    outcomes = {name: run.external[key] for name, run in runs.items()}
    given = [outcome for outcome in outcomes.values() if isinstance(outcome, Prediction)]
    for name, outcome in outcomes.items():
        if isinstance(outcome, str):
            return f"Its run {quoted(name)} has no predictions here." if given else outcome
    return Prediction.of_runs(given)


def _check_class(spec: PredictionsSpec, dataset: str, task: Task) -> None:
    """Raises a question for the user if it is unclear which class a probability or score is for."""
    if not task.positive_is_a_guess:
        return
    if spec.score is not None:
        raise question(
            f"the direction of the score in column {quoted(spec.score)} goes by the positive "
            "class, and the labels do not say which class that is.",
            *(
                Answer(f"it is {quoted(label)}", "positive", label, f"datasets.{dataset}")
                for label in sorted(task.labels, key=lambda label: label != task.positive_label)
            ),
        )
    if spec.probability is None:
        return
    words = f" {' '.join(re.findall(r'[^_.()-]+', as_typed(spec.probability)))} "
    named = [label for label in task.labels if f" {as_typed(label)} " in words]
    # A digit in a name such as model_1 or p_2 may number a model, not a class.
    if named == [task.positive_label] and not named[0].isdigit():
        return
    likeliest = named[0] if len(named) == 1 else task.positive_label
    if all(label.isdigit() for label in task.labels):
        likeliest = max(task.labels, key=int)
    raise question(
        f"column {quoted(spec.probability)} holds the positive class's probability, and the "
        "labels do not say which class that is.",
        *(
            Answer(f"it is that of {quoted(label)}", "positive", label, f"datasets.{dataset}")
            for label in sorted(task.labels, key=lambda label: label != likeliest)
        ),
    )
