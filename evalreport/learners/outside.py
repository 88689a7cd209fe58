"""The learner whose predictions were made elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

import numpy as np

from evalreport.data.dataset import Dataset
from evalreport.data.io.sources import read_file
from evalreport.data.outside.columns import Said, read_prediction
from evalreport.data.outside.join import Joined, by_external, join, rows_of
from evalreport.data.parsing.cells import Cells
from evalreport.errors import prefixed, within
from evalreport.hashing import digest
from evalreport.learners.learner import UNKNOWN_TRAINING_ROWS, Learner, Traits
from evalreport.metrics.prediction import Prediction
from evalreport.resampling.splits import Split, split_names
from evalreport.resampling.splitter import Splitter
from evalreport.results.base import BASELINE
from evalreport.results.wording import quoted
from evalreport.study.problems import Problems
from evalreport.study.schema.models import ModelSpec
from evalreport.study.schema.outside import PredictionsSpec
from evalreport.study.schema.study import StudySpec
from evalreport.usercode.builder import Builder


@dataclass(frozen=True, eq=False, kw_only=True)
class OutsidePredictions(Learner):
    """Predictions by their split's hash. Unless they go `by_split`, one model made them all."""

    trains = False

    name: str
    spec: PredictionsSpec
    predictions: Mapping[str, Prediction] = field(default_factory=dict)
    by_split: bool = False
    # The study's other datasets and models, whose rows a file may hold too.
    datasets: Sequence[str] = ()
    models: Sequence[str] = ()
    # What a file's rows are all marked with, by column, where the study has no such name.
    marks: Mapping[str, str] = field(default_factory=dict)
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

    def bound(self, name: str, splitter: Splitter, problems: Problems) -> Learner:
        spec, dataset, splits = self.spec, splitter.dataset, split_names(*splitter.outer)
        tests = {key: split.test for key, split in splits.items()}
        marks: dict[str, str] = {}
        with within("predictions"):
            if spec.path is None:
                assert dataset.predictions is not None
                cells, joined = dataset.predictions, Joined(list(tests.values()))
                others = {n: e.predictions for n, e in dataset.externals.items() if e.predictions}
            else:
                table = read_file(
                    self.code.folder / spec.path, spec.column or "prediction", spec.read
                )
                cells = Cells(table, spec.read)
                for column, own, stated, names in (
                    ("dataset", name, spec.dataset, self.datasets),
                    ("model", self.name, spec.model, self.models),
                ):
                    rest = [other for other in names if other != (stated or own)]
                    cells, mark = rows_of(cells, column, own, stated, rest)
                    marks |= {column: mark} if mark else {}
                cells, others = by_external(cells, list(dataset.externals))
                joined = join(cells, dataset, tests)
            # Rows that are never tested need no answer.
            used = np.unique(np.concatenate(joined.places))
            whole, written, unmatched = read_prediction(cells.take(used), spec, dataset.task)
            external = {n: self._on(each, others.get(n)) for n, each in dataset.externals.items()}
        places = {
            split.hash: np.searchsorted(used, rows)
            for split, rows in zip(splits.values(), joined.places, strict=True)
        }
        answers = {} if written is None else {key: written.iloc[at] for key, at in places.items()}
        for key, said in external.items():
            if isinstance(said, Said) and said.answers is not None:
                answers[key] = said.answers
        traits = Traits(None, whole.probabilities is not None, whole.scores is not None)
        return replace(
            self,
            traits=traits,
            predictions={key: whole.take(at) for key, at in places.items()},
            answers=answers,
            by_split=not joined.fixed,
            unmatched=unmatched,
            external={n: s.prediction if isinstance(s, Said) else s for n, s in external.items()},
            marks=marks,
            padded_id=joined.padded,
        )

    def _on(self, external: Dataset, cells: Cells | None) -> Said | str:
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
        if self.by_split:
            caveat = "They go by this study's splits; how each was trained cannot be checked."
        return [f"Its predictions were made elsewhere, and read from {origin}. {caveat}"]
