"""Chooses the rows that a study publishes: each model's worst, and those on which pairs differ."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalreport.analysis import hooks
from evalreport.analysis.hooks import Fields
from evalreport.analysis.testset import TestSet, TestSets
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Prediction
from evalreport.results.base import BASELINE, GUESSING
from evalreport.results.datasets import DatasetResult
from evalreport.results.examples import ExampleAnswer, ExampleRow, Examples, Flips, ModelExamples
from evalreport.results.wording import ID_CHARACTERS, shorten
from evalreport.topics.examples.flips import flipped, shared_out, stored
from evalreport.topics.examples.measure.grades import RowGrades, grade_rows, shown_values

CELL_CHARACTERS = 400
# Past this many test rows, two builds are compared on a sample.
TRACKED_ROWS = 10_000
# A study may declare every pair, and pages must not grow with the square of its models.
DECLARED_PAIRS = 20


class _Rivals(NamedTuple):
    """Two models whose grades on a metric are compared row by row."""

    a: str
    b: str
    metric: Metric
    gated: bool = False


def examples(test_set: TestSet, ranked: Sequence[str]) -> Examples | None:
    """The examples, if the study asks for any. `ranked` has the scored models, best first."""
    if (spec := test_set.experiment.evaluation.examples) is None:
        return None
    # A model that only ranks rows makes no mistake that could be shown.
    ranked = [model for model in ranked if test_set.fits(model).test[0].has_values]
    rivals = [model for model in ranked if model != BASELINE]
    picker, dataset = _Picker(test_set, rivals, spec.rows), test_set.dataset
    tested = len(picker.rows)
    sample = np.random.default_rng(0).choice(tested, min(tested, TRACKED_ROWS), replace=False)
    tracked = np.sort(sample) if spec.diff else sample[:0]
    models = {model: picker.worst(model, tracked) for model in rivals}
    wanted, left_out = picker.pairs(ranked)
    pairs = [picker.flips(*pair) for pair in wanted]
    answers = [answer for of_model in models.values() for answer in of_model.worst]
    answers += [first for pair in pairs for first, _ in (*pair.gains, *pair.losses)]
    return Examples(
        unit=dataset.task.unit,
        limit=spec.rows,
        characters=CELL_CHARACTERS,
        tested=tested,
        id_column=dataset.metadata.id_name or ("id" if not dataset.task.has_target else None),
        columns=list(dataset.metadata.shown),
        rows={
            position: picker.row(position)
            for position in sorted({answer.row for answer in answers})
        },
        models=models,
        pairs=pairs,
        pairs_left_out=left_out,
        tracked={position: picker.id(position) for position in tracked.tolist()},
    )


@dataclass(frozen=True, eq=False)
class _Picker:
    """Picks examples from the first repeat's test rows, which it identifies by position."""

    test_set: TestSet
    rivals: Sequence[str]
    most: int
    _grades: dict[tuple[str, str], RowGrades] = field(default_factory=dict)

    @property
    def rows(self) -> Array:
        return self.test_set.design.once[0]

    @property
    def primary(self) -> Metric:
        return self.test_set.experiment.metrics[0]

    def id(self, position: int) -> str:
        return shorten(str(self.test_set.dataset.ids[self.rows[position]]), ID_CHARACTERS)

    def row(self, position: int) -> ExampleRow:
        dataset, row = self.test_set.dataset, self.rows[position]
        return ExampleRow(
            id=self.id(position),
            cells=[
                shorten(cells.iloc[row], CELL_CHARACTERS)
                for cells in dataset.metadata.shown.values()
            ],
            truth=shown_values(dataset.task, dataset.y[[row]])[0],
        )

    def worst(self, model: str, tracked: Array) -> ModelExamples:
        """A model's worst rows, and its grades on the `tracked` rows, which `diff` compares."""
        grades = self._graded(model, self.primary)
        grading, values = grades.grading, grades.values
        # lexsort's last key is primary. Ties go by confidence, then by how well other models do.
        keys = [-self._ease, None if grades.confidence is None else -grades.confidence]
        order = np.lexsort([*(key for key in keys if key is not None), grading.sign * values])
        order = order[values[order] != grading.perfect]
        odd = np.zeros(len(order), bool) if grades.unmatched is None else grades.unmatched[order]
        chosen = np.concatenate(shared_out(order[odd], order[~odd], self.most))
        return ModelExamples(
            grading=grading,
            imperfect=len(order),
            unmatched=int(odd.sum()),
            worst=self._answers(model, self.primary, chosen),
            marks=stored(values[tracked]),
        )

    def pairs(self, ranked: Sequence[str]) -> tuple[list[_Rivals], int]:
        """The pairs to show, and how many more are left out.

        They are each gate's model against its rival, the leader against each rival, and then the
        pairs that the study declares, with the higher model first.
        """
        rank, experiment = {model: i for i, model in enumerate(ranked)}, self.test_set.experiment
        wanted = [
            _Rivals(gate.spec.model, gate.spec.rival, gate.metric, gated=True)
            for gate in experiment.conditions
            if gate.spec.model in self.rivals and gate.spec.rival and gate.spec.rival in self.rivals
        ]
        wanted += [_Rivals(self.rivals[0], rival, self.primary) for rival in self.rivals[1:]]
        declared = [
            _Rivals(min(pair, key=rank.__getitem__), max(pair, key=rank.__getitem__), family.metric)
            for family in experiment.families
            if family.name not in (BASELINE, GUESSING) and not family.is_contest
            for pair in family.pairs
            if rank.keys() >= set(pair)
        ]
        declared.sort(key=lambda pair: (rank[pair.a], rank[pair.b]))
        most = len(self._distinct(wanted)) + DECLARED_PAIRS
        distinct = self._distinct([*wanted, *declared])
        return distinct[:most], max(len(distinct) - most, 0)

    def _distinct(self, pairs: Sequence[_Rivals]) -> list[_Rivals]:
        """The first of the pairs that give the same examples: same models, and grades alike."""
        distinct: dict[tuple[frozenset[str], str], _Rivals] = {}
        for pair in pairs:
            title = self._graded(pair.a, pair.metric).grading.title
            distinct.setdefault((frozenset([pair.a, pair.b]), title), pair)
        return [*distinct.values()]

    def flips(self, a: str, b: str, metric: Metric, gated: bool) -> Flips:
        """The rows on which `a` does better than `b`, and worse."""
        first, second = self._graded(a, metric), self._graded(b, metric)
        grading = first.grading if second.grading.words else second.grading
        better, worse = flipped(first.values, second.values, grading.sign)
        gains, losses = (
            list(zip(*(self._answers(model, metric, rows) for model in (a, b)), strict=True))
            for rows in shared_out(better, worse, self.most)
        )
        return Flips(
            a=a,
            b=b,
            grading=grading.model_copy(update={"confidence": None}),
            better=len(better),
            worse=len(worse),
            gains=gains,
            losses=losses,
            gated=gated,
        )

    @cached_property
    def _ease(self) -> Array:
        """How easy each row is: the sum of the models' grades, signed so that higher is better."""
        graded = [self._graded(model, self.primary) for model in self.rivals]
        return np.asarray(sum(grades.grading.sign * grades.values for grades in graded))

    def _prediction(self, model: str, metric: Metric) -> Prediction:
        design, tests = self.test_set.design, self.test_set.fits(model, metric.name).test
        prediction = Prediction.join(tests[: design.splits.folds]).take(design.once[1])
        # Points have no zero from which to tell how sure an answer was.
        has_points = self.test_set.experiment.models[model].learner.score_sign is not None
        if has_points:
            return prediction.in_each_run(lambda run: replace(run, scores=None))
        return prediction

    def _graded(self, model: str, metric: Metric) -> RowGrades:
        if (key := (model, metric.name)) not in self._grades:
            truth, prediction = self.test_set.design.truth_once, self._prediction(model, metric)
            self._grades[key] = grade_rows(self.test_set.dataset.task, truth, prediction, metric)
        return self._grades[key]

    def _texts(self, model: str, chosen: Array, runs: Array) -> Sequence[str | None]:
        """A model's answers to the chosen rows, in these runs, as its file has them if it does."""
        design, learner = self.test_set.design, self.test_set.experiment.models[model].learner
        if design.splits.splits[0].hash not in learner.answers:
            return [None] * len(chosen)
        by_run, splits = learner.run_answers or [learner.answers], design.splits.first_repeat
        texts = pd.concat([written[split.hash] for written in by_run for split in splits])
        places = runs * len(design.splits.tested) + design.once[1][chosen]
        return [shorten(text, CELL_CHARACTERS) for text in texts.iloc[places]]

    def _answers(self, model: str, metric: Metric, chosen: Array) -> list[ExampleAnswer]:
        grades = self._graded(model, metric)
        runs = np.zeros(len(chosen), int) if grades.worst_run is None else grades.worst_run[chosen]
        values = np.array([run.values for run in self._prediction(model, metric).runs])
        predictions = shown_values(self.test_set.dataset.task, values[runs, chosen])
        return [
            ExampleAnswer(
                row=position,
                mark=grades.values[position],
                prediction=prediction,
                text=text,
                unmatched=grades.unmatched is not None and bool(grades.unmatched[position]),
                confidence=None if grades.confidence is None else grades.confidence[position],
            )
            for position, prediction, text in zip(
                chosen.tolist(), predictions, self._texts(model, chosen, runs), strict=True
            )
        ]


def measure(test_sets: TestSets, result: DatasetResult) -> Fields:
    return {"examples": examples(test_sets.ranking, result.ranked())}


PARTS = [hooks.ON_DATASET.answered_by(measure)]
