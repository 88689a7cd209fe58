"""The learner whose answers were graded elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from evalreport.core.errors import Refused
from evalreport.core.hashing import digest
from evalreport.data.scores.gradebook import ModelGrades
from evalreport.learners.learner import Learner, Traits
from evalreport.metrics.prediction import Prediction
from evalreport.resampling.splits import Split, split_names
from evalreport.resampling.splitter import Splitter
from evalreport.study.problems import Problems
from evalreport.usercode.builder import Builder


@dataclass(frozen=True, eq=False, kw_only=True)
class GradedLearner(Learner):
    """A model's per-item grades. They are loaded with the dataset, since they define its items."""

    trains = False

    name: str
    grades: ModelGrades | None = None

    @classmethod
    def of(cls, name: str, builder: Builder, **_: object) -> Learner:
        return cls(code=builder.code, name=name, traits=Traits(scores=False))

    def bound(self, name: str, splitter: Splitter, problems: Problems) -> Learner:
        if (grades := splitter.dataset.metadata.grades) is None:
            raise Refused(
                f'is for a dataset with task = "scores", and "{name}" has a target. To score '
                "answers against it, use predictions.",
                "scores",
            )
        written, splits = grades.answers.get(self.name), split_names(*splitter.outer).values()
        answers = (
            {} if written is None else {split.hash: written.iloc[split.test] for split in splits}
        )
        return replace(self, grades=grades.models[self.name], answers=answers)

    @property
    def hashes(self) -> tuple[str, ...]:
        return (digest("graded", self.name),)

    def given(self, split: Split) -> Prediction | None:
        assert self.grades is not None
        return self.grades.prediction.take(split.test)

    def notes(self, splitter: Splitter, tests: Sequence[Prediction]) -> list[str]:
        assert self.grades is not None
        grades = self.grades
        notes = [f"Its scores were read from {grades.records.file}.", *grades.records.notes]
        if grades.samples > 1:
            about = "" if grades.samples.is_integer() else "about "
            unit = splitter.dataset.task.unit
            notes.append(f"Each {unit}'s mark comes from {about}{grades.samples:.3g} samples.")
        if grades.runs > 1 and not splitter.dataset.task.has_items:
            notes.append(f"It is the mean of {grades.runs} runs.")
        elif grades.runs > 1:
            notes.append(
                f"It is the mean of {grades.runs} runs, whose spread is in every interval."
            )
        return notes
