"""The learner that was fitted elsewhere, and saved with joblib or skops."""

import io
import pickle
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np

from evalreport.core.errors import Refused, within
from evalreport.core.files import read_bytes
from evalreport.core.hashing import digest
from evalreport.data.columns import Columns
from evalreport.data.copies import MANY_COPIES
from evalreport.data.dataset import Dataset
from evalreport.data.io.table import find_column
from evalreport.learners.frames import as_frame, as_given, in_own_form
from evalreport.learners.learner import UNKNOWN_TRAINING_ROWS, Learner, Predictor, Traits
from evalreport.learners.libraries import library_of
from evalreport.learners.model_files import load_model
from evalreport.learners.nesting import nested_in
from evalreport.learners.training import Cost, Features, Training, measured
from evalreport.learners.training_record import rows_seen
from evalreport.metrics.prediction import Prediction
from evalreport.resampling.splits import split_names
from evalreport.resampling.splitter import Splitter
from evalreport.results.models import Step
from evalreport.results.wording import count
from evalreport.study.problems import Problems
from evalreport.study.schema.models import ModelSpec
from evalreport.study.schema.outside import FittedSpec
from evalreport.tasks.coding import Coding
from evalreport.usercode.builder import Builder

# Above this rate of chance matches, the saved row hashes cannot identify training rows.
_MAX_CHANCE_MATCH_RATE = 0.1


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedFile(Learner):
    """A saved model. It holds the file's bytes, since a worker may not share the disk.

    `names` are the model's feature names: empty if it was fitted on an array, and None if unknown.
    """

    trains = False

    spec: FittedSpec
    content: bytes = field(repr=False)
    # The estimator's class, and then every other class and function that the file holds.
    held_names: tuple[str, ...]
    names: list[str] | None
    width: int | None
    classes: list[object] | None
    # What `evalreport fit` recorded in the model, if it made the file.
    facts: Mapping[str, Any] = field(default_factory=dict, repr=False)
    coding: Coding = field(default_factory=Coding)

    @classmethod
    def of(cls, spec: ModelSpec, builder: Builder, **_: object) -> Learner:
        assert spec.fitted is not None
        path, collector = builder.code.folder / spec.fitted.path, _NameCollector()
        # The worker loads it again, and its warnings become findings.
        with within("fitted"), builder.code.on_path(), warnings.catch_warnings(action="ignore"):
            content = read_bytes(path)
            model = load_model(path.name, content, spec.fitted.trusted, builder.code)
            with suppress(Exception):
                collector.dump(model)
        classes, facts = getattr(model, "classes_", None), getattr(model, "evalreport_", {})
        return cls(
            code=builder.code,
            seed=builder.seed,
            traits=Traits.of(model).printing(model),
            spec=spec.fitted,
            content=content,
            held_names=(
                f"{type(model).__module__}.{type(model).__qualname__}",
                *sorted(collector.names),
            ),
            names=[*facts.get("own", ())] or library_of(model).feature_names(model),
            width=getattr(model, "n_features_in_", None),
            classes=None if classes is None else np.asarray(classes).tolist(),
            facts=facts,
            known_leaks=[
                v["reason"] for v in facts.get("void", ()) if v["code"] == "leaky-feature"
            ],
        )

    def bound(self, name: str, splitter: Splitter, problems: Problems) -> Learner:
        features = self.features
        with within("fitted"):
            if "forecast" in self.facts:
                raise Refused(
                    "forecasts from the values that were saved with it, and so cannot be scored on "
                    "other splits. Give the study its estimator and lags, or its forecaster."
                )
            if splitter.outer[0].kind == "kfold":
                raise Refused(
                    "cannot be used with k-fold splits, which would score it on rows that it may "
                    'have been trained on. Give it new rows: test_path, method = "column" with '
                    'test, or "all".'
                )
            if self.names:
                lack = "the model needs a column that is no feature here:"
                # LightGBM keeps a name with "_" for each space.
                spaced = {re.sub(r"\s", "_", name): name for name in features}
                spelt = [n if n in features else spaced.get(n, n) for n in self.names]
                features = tuple(find_column(column, features, lack) for column in spelt)
            elif self.width is not None and self.width != len(features):
                raise Refused(
                    f"the model takes {count(self.width, 'column')}, and there are "
                    f"{len(features):,} features. List its columns, in its order, in this model's "
                    "features."
                )
            for feature, form in zip(features, self.facts.get("own", {}).values(), strict=False):
                if form["verbatim"] and splitter.dataset.columns[feature].own is None:
                    raise Refused(
                        f'the model takes "{feature}" as the text that a frame had. Give this '
                        "study its table as a frame too, in Python."
                    )
            coding = splitter.dataset.task.outside_coding(self.classes, self.spec.classes)
            retested = self._retested(splitter, features)
        return replace(self, features=features, coding=coding, retested=retested)

    def _retested(self, splitter: Splitter, features: Sequence[str]) -> int:
        """Counts the test and external rows that the model was fitted on. Raises if many."""
        dataset, tests = splitter.dataset, split_names(*splitter.outer).values()
        parts = {"test rows": (dataset, np.concatenate([split.test for split in tests]))}
        parts |= {
            f"rows of {e.title}": (e, np.arange(len(e.y))) for e in dataset.externals.values()
        }
        retested = 0
        for title, (owner, rows) in parts.items():
            if record := self.facts.get("training_rows"):
                seen = rows_seen(
                    record, {name: owner.columns[name].take(rows) for name in features}
                )
            else:
                # A file with no such record knows only the hash of its whole dataset.
                is_same_data = self.facts.get("data_hash") == owner.hash
                seen = max(len(rows) + self.facts["rows"] - len(owner.y), 0) if is_same_data else 0
            if seen >= MANY_COPIES * len(rows):
                raise Refused(
                    f"{self._file} was fitted on {seen:,} of the {len(rows):,} {title}, as its own "
                    "record shows, so their scores would say nothing of new rows. Give it rows "
                    "that it has not seen, or evaluate its estimator in place of the file."
                )
            retested += seen
        return retested

    @cached_property
    def hashes(self) -> tuple[str, ...]:
        return (digest(self.content, self.features, self.seed, self.coding),)

    @property
    def code_names(self) -> tuple[str, ...]:
        return self.held_names

    @property
    def requested(self) -> tuple[str, ...]:
        return tuple(self.names or ())

    @property
    def is_scikit_learns(self) -> bool:
        return False

    def fit(self, training: Training) -> Predictor:
        with measured(Cost()) as cost:
            model = load_model(self._file, self.content, self.spec.trusted, self.code)
        for inner, *_ in nested_in(model):
            library_of(inner).confine(inner)
        columns = training.columns(self.features)
        features = Features(None, training.truth.values, Cost(), self._as_learnt, columns)
        saved, levels = (
            getattr(model, "quantiles_", {}) if self.facts else {},
            training.truth.levels,
        )
        by_level = [Predictor(saved[q], features, self.coding, cost) for q in levels if q in saved]
        by_level *= len(by_level) == len(levels)
        return Predictor(model, features, self.coding, cost, by_level=by_level)

    def steps(self, dataset: Dataset, searched: Iterable[str]) -> list[Step]:
        kind = self.held_names[0].rpartition(".")[2]
        return [Step(name="fitted", estimator=kind, role="estimator", printed=self.traits.printed)]

    def notes(self, splitter: Splitter, tests: Sequence[Prediction]) -> list[str]:
        caveat = UNKNOWN_TRAINING_ROWS
        if self.knows_training_rows:
            caveat = "Its own record shows no sign that it was fitted on these test rows."
        if self.retested:
            caveat = f"It was fitted on {self.retested:,} of these rows."
        return [f"It was fitted elsewhere, and loaded from {self._file}. {caveat}"]

    @property
    def knows_training_rows(self) -> bool:
        """Whether the row hashes saved in the model can tell its training rows from new ones."""
        return bool(self.facts.get("training_rows", {}).get("chance", 1) < _MAX_CHANCE_MATCH_RATE)

    @property
    def _file(self) -> str:
        return PurePath(self.spec.path).name

    def _as_learnt(self, columns: Columns) -> Any:
        if forms := self.facts.get("own"):
            pairs = zip(columns.items(), forms.values(), strict=True)
            return as_given(
                {name: in_own_form(column, form, None) for (name, column), form in pairs}
            )
        frame = as_frame(columns)
        if self.names is None:
            return frame
        return frame.set_axis(self.names, axis=1) if self.names else np.asarray(frame)


class _NameCollector(pickle.Pickler):
    """Collects the names of the classes and functions in a model, by pickling it again."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO())
        self.names: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
        if isinstance(module, str) and isinstance(name, str):
            self.names.add(f"{module}.{name}")
        return NotImplemented
