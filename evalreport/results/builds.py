"""A build as a line of a history file stores it. Every later release must read these."""

import math
from typing import Self

from pydantic import AwareDatetime, model_validator

from evalreport.core.hashing import digest
from evalreport.results.base import SUITE, Number, Record
from evalreport.results.datasets import DatasetResult
from evalreport.results.models import ModelResult
from evalreport.results.pairing import Pairing
from evalreport.results.scores import MetricInfo, Score
from evalreport.results.study import Results
from evalreport.results.suite import Averaging

HISTORY_FORMAT = 1
# Numbers within this share of each other are the same: solvers end elsewhere on other machines.
_NOISE = 1e-6
_NOISE_AT_ZERO = 1e-12


class StoredScore(Record):
    """A model's primary score in one build."""

    title: str = ""
    value: Number = None
    low: Number = None
    high: Number = None
    void: bool = False
    failed: bool = False
    # A key of the build's `pairings`.
    pairing: str | None = None
    # Its other scores, by METRIC or TEST_SET/METRIC. They only tell whether a build is new.
    others: dict[str, Number] = {}

    def repeats(self, old: Self) -> bool:
        """Whether it has the numbers of an earlier score, but for floating-point noise."""
        if (self.void, self.failed, self.others.keys()) != (
            old.void,
            old.failed,
            old.others.keys(),
        ):
            return False
        width = 0 if self.low is None or self.high is None else abs(self.high - self.low)
        ends = (self.value, old.value), (self.low, old.low), (self.high, old.high)
        return all(_is_close(now, was, _NOISE * width) for now, was in ends) and all(
            _is_close(now, old.others[key], _NOISE_AT_ZERO) for key, now in self.others.items()
        )


def _is_close(a: float | None, b: float | None, slack: float) -> bool:
    return a == b if a is None or b is None else math.isclose(a, b, rel_tol=_NOISE, abs_tol=slack)


class StoredDataset(Record):
    """What a dataset's primary scores measure, and the scores."""

    data_hash: str
    splits_hash: str
    # The positive class, which is part of `data_hash`.
    positive: str | None = None
    primary_metric: str
    metric: MetricInfo
    # The version and the key of its pairings, which tell a metric that was redefined.
    pairing: tuple[int, str] | None = None
    confidence: float
    models: dict[str, StoredScore]
    # Only for a suite, which is stored as one more dataset.
    averaging: Averaging | None = None

    @property
    def scale(self) -> tuple[object, ...]:
        """What two scores must share to stand on one axis."""
        info = self.metric
        return self.primary_metric, info.builtin, info.params, info.higher_is_better, info.ideal

    def differences(self, old: Self) -> list[str]:
        """Which of "data", "splits", "metric", "weights" and "method" differ from `old`."""
        differs = {
            "data": self.data_hash != old.data_hash,
            "splits": self.splits_hash != old.splits_hash,
            "metric": self.scale != old.scale,
        }
        if self.averaging and old.averaging and not differs["data"]:
            differs["weights"] = not self.averaging.is_like(old.averaging)
        # The key follows from those three too, so it only adds to them where they are the same.
        if not any(differs.values()) and self.pairing and old.pairing:
            differs["method"] = self.pairing[0] == old.pairing[0] and self.pairing != old.pairing
        return [what for what in differs if differs[what]]

    def repeats(self, old: Self) -> bool:
        return (
            not self.differences(old)
            and self.models.keys() == old.models.keys()
            and all(score.repeats(old.models[name]) for name, score in self.models.items())
        )


class StoredBuild(Record):
    """One build of a study. `parent` is the `id` of the build that it followed.

    In the file, `pairings` lacks those that another line has, since most models rarely change.
    """

    format: int = HISTORY_FORMAT
    time: AwareDatetime
    id: str
    parent: str | None = None
    commit: str | None = None
    label: str
    evalreport: str
    datasets: dict[str, StoredDataset]
    pairings: dict[str, Pairing] = {}

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        if not all(0 < dataset.confidence < 1 for dataset in self.datasets.values()):
            raise ValueError("a confidence is not between 0 and 1")
        for pairing in self.pairings.values():
            pairing.check()
        return self

    def repeats(self, old: Self) -> bool:
        """Whether it measured the same things as an earlier build, and got the same numbers."""
        return self.datasets.keys() == old.datasets.keys() and all(
            dataset.repeats(old.datasets[name]) for name, dataset in self.datasets.items()
        )

    def score(self, dataset: str, model: str) -> Score:
        stored = self.datasets[dataset].models[model]
        pairing = self.pairings.get(stored.pairing or "")
        return Score(value=stored.value, low=stored.low, high=stored.high, pairing=pairing)

    def among(self, pairings: dict[str, Pairing]) -> Self:
        """The build with each of these pairings that its scores refer to."""
        keys = (score.pairing for d in self.datasets.values() for score in d.models.values())
        return self.with_fields({"pairings": {k: pairings[k] for k in keys if k and k in pairings}})


def stored_datasets(results: Results) -> tuple[dict[str, StoredDataset], dict[str, Pairing]]:
    """What a history keeps of a study's results, and the pairings that it refers to."""
    pairings: dict[str, Pairing] = {}
    stored = {name: _dataset(d, pairings) for name, d in results.with_suite().items()}
    if results.suite:
        stored[SUITE] = stored[SUITE].with_fields({"averaging": results.suite.averaging})
    return stored, pairings


def _dataset(dataset: DatasetResult, pairings: dict[str, Pairing]) -> StoredDataset:
    models, shared = {}, None
    for name, model in dataset.models.items():
        score, key = dataset.primary(name), None
        # A void score is never tested.
        if score.pairing and not model.void:
            key = digest(score.pairing.model_dump_json())[:16]
            pairings[key] = score.pairing
        if score.pairing:
            shared = score.pairing.version, score.pairing.key
        models[name] = StoredScore(
            title=model.title or name,
            value=score.value,
            low=score.low,
            high=score.high,
            void=bool(model.void) and model.status == "ok",
            failed=model.status == "failed",
            pairing=key,
            others=_other_scores(dataset, model),
        )
    info = dataset.metrics[dataset.primary_metric]
    return StoredDataset(
        data_hash=dataset.data_hash,
        splits_hash=dataset.splits_hash,
        positive=dataset.positive,
        primary_metric=dataset.primary_metric,
        metric=info.with_fields({"meaning": "", "citation": ""}),
        pairing=shared,
        confidence=dataset.confidence,
        models=models,
    )


def _other_scores(dataset: DatasetResult, model: ModelResult) -> dict[str, float | None]:
    scores = {key: s for key, s in model.metrics.items() if key != dataset.primary_metric}
    for cohort in dataset.cohorts:
        scores |= {f"{cohort}/{key}": s for key, s in model.validation(cohort).metrics.items()}
    return {key: score.value and float(f"{score.value:.9g}") for key, score in scores.items()}
