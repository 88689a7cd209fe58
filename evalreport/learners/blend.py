"""The learner that averages other models' predictions, and so needs no fit of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evalreport.core.errors import Refused, blaming, prefixed
from evalreport.core.hashing import digest
from evalreport.learners.learner import Learner, Traits
from evalreport.learners.training import Training
from evalreport.metrics.prediction import Prediction
from evalreport.resampling.splitter import Splitter
from evalreport.results.wording import joined, quoted
from evalreport.study.blends import flat_weights
from evalreport.study.problems import Problems
from evalreport.study.schema.study import StudySpec
from evalreport.tasks.task import Task
from evalreport.usercode.builder import Builder


@dataclass(frozen=True, eq=False, kw_only=True)
class Blend(Learner):
    """The weighted mean of its `members`' numbers or probabilities. No member is a blend itself."""

    weights: Mapping[str, float]
    members: Mapping[str, Learner] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, study: StudySpec, builder: Builder, **_: object) -> Learner:
        return cls(code=builder.code, weights=flat_weights(study.models, name))

    def with_members(self, learners: Mapping[str, Learner]) -> Learner:
        return replace(self, members={name: learners[name] for name in self.weights})

    def bound(self, name: str, splitter: Splitter, problems: Problems) -> Learner:
        dataset, members = splitter.dataset, self.members.values()
        by_probabilities = "probabilities" in dataset.task.predictions
        lacking = [key for key, member in self.members.items() if not member.traits.probabilities]
        # After any other problem, a member may not have been built, so its traits are unknown.
        if by_probabilities and lacking and not problems:
            advice = "Give it columns of probabilities"
            if self.members[lacking[0]].features:
                advice = "Wrap its estimator in CalibratedClassifierCV"
            raise Refused(
                f'averages probabilities, and "{lacking[0]}" gives none. {advice}, or leave it '
                "out.",
                "blend",
            )
        given = {feature for member in members for feature in member.features}
        read = {feature for member in members for feature in member.read_features}
        features = tuple(column for column in dataset.columns if column in given)
        return replace(
            self,
            features=features,
            unread=[feature for feature in features if feature not in read],
            traits=Traits(probabilities=by_probabilities, scores=False),
            runs=tuple(map(" + ".join, zip(*(m.runs for m in members if m.runs), strict=False))),
        )

    def mean(self, predictions: Mapping[str, Prediction], task: Task) -> Prediction:
        """The blend of each member's prediction for the same rows.

        Its first run blends the members' first, and so on. A member with one run is in each.
        """
        by_member = {name: predictions[name].runs for name in self.weights}
        count = min((len(runs) for runs in by_member.values() if len(runs) > 1), default=1)
        return Prediction.of_runs(
            [
                self._of_run([runs[index % len(runs)] for runs in by_member.values()], task)
                for index in range(count)
            ]
        )

    def _of_run(self, parts: Sequence[Prediction], task: Task) -> Prediction:
        weights = [*self.weights.values()]
        if not len(parts[0].values):
            return Prediction(parts[0].values)
        if "probabilities" not in task.predictions:
            return self._of_numbers(parts)
        tables = []
        for name, part in zip(self.weights, parts, strict=True):
            if part.probabilities is None:
                raise Refused(f"Its member {quoted(name)} gave no probabilities.")
            tables.append(part.probabilities)
        probabilities = np.clip(np.average(tables, 0, weights), 0, 1)
        # A tie goes to the class that sorts first, as in scikit-learn and so in the saved pipeline.
        in_order = np.argsort(task.classes).astype(np.int16)
        return Prediction(in_order[probabilities[:, in_order].argmax(axis=1)], probabilities)

    def _of_numbers(self, parts: Sequence[Prediction]) -> Prediction:
        """The mean of the members' numbers, and of each of their quantiles if all give some."""
        weights = [*self.weights.values()]
        for name, part in zip(self.weights, parts, strict=True):
            if not part.has_values:
                raise Refused(f"Its member {quoted(name)} gave only quantiles.")
        tables = [part.quantiles for part in parts if part.quantiles is not None]
        quantiles = np.average(tables, 0, weights) if len(tables) == len(parts) else None
        values = np.average([part.values for part in parts], 0, weights)
        return Prediction(values, quantiles=quantiles)

    @property
    def shares(self) -> dict[str, float]:
        total = sum(self.weights.values())
        return {name: weight / total for name, weight in self.weights.items()}

    @property
    def hashes(self) -> tuple[str, ...]:
        members = [member.hashes[-1] for member in self.members.values()]
        return (digest("blend", members, [*self.weights.values()]),)

    @property
    def code_names(self) -> tuple[str, ...]:
        return tuple(name for member in self.members.values() for name in member.code_names)

    @property
    def trains(self) -> bool:
        return all(member.trains for member in self.members.values())

    @property
    def pools_series(self) -> bool:
        return any(member.pools_series for member in self.members.values())

    @property
    def follows_splits(self) -> bool:
        # One such member is enough for a fault of the splits to reach the mean.
        return any(member.follows_splits for member in self.members.values())

    @property
    def knows_training_rows(self) -> bool:
        return all(member.knows_training_rows for member in self.members.values())

    def fit_pipeline(self, training: Training, threshold: float | None) -> Any:
        from evalreport.learners.voting import Voter, voting

        for name in (name for name, member in self.members.items() if not member.predicts_rows):
            raise Refused(
                f'its member "{name}" forecasts from its own past, which a saved blend cannot do. '
                "Fit each member, and average their forecasts."
            )
        voters = {}
        for name, member in self.members.items():
            with prefixed(f'its member "{name}": '), blaming("A fit raised"):
                pipeline = member.fit_pipeline(Training(training.dataset, training.split), None)
            voters[name] = Voter(pipeline, member.features, self.weights[name])
        blend = voting(voters, training, self.features, threshold)
        facts = {
            name: {"share": share, "rounds": voters[name].pipeline.evalreport_["rounds"]}
            for name, share in self.shares.items()
        }
        if all(hasattr(voter.pipeline, "quantiles_") for voter in voters.values()):
            blend.quantiles_ = {}
            for level in training.dataset.task.levels:
                at_level = {
                    name: voter._replace(pipeline=voter.pipeline.quantiles_[level])
                    for name, voter in voters.items()
                }
                blend.quantiles_[level] = voting(at_level, training, self.features, None)
        blend.evalreport_ = {"rounds": None, "members": facts}
        blend.evalreport_["quantiles"] = [*getattr(blend, "quantiles_", ())]
        return blend

    def notes(self, splitter: Splitter, tests: Sequence[Prediction]) -> list[str]:
        unknown = [
            quoted(n) for n, member in self.members.items() if not member.knows_training_rows
        ]
        notes = []
        if unknown:
            notes.append(
                f"The training rows of {joined(unknown, 'members')} are unknown: if they include "
                "these test rows, its scores are too good."
            )
        if self.runs:
            notes.append(
                "Each of its runs blends one run of each member, in the order of their names."
            )
        if longer := [quoted(n) for n, m in self.members.items() if len(m.runs) > len(self.runs)]:
            notes.append(f"It uses the first {len(self.runs)} runs of {joined(longer, 'members')}.")
        return notes
