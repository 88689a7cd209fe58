"""The learner whose estimator is an object that the caller has made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalreport.core import internals
from evalreport.core.errors import Answer, question
from evalreport.data.columns import Column
from evalreport.data.dataset import Dataset
from evalreport.learners.learner import Candidate, Learner
from evalreport.learners.libraries import library_of
from evalreport.learners.nesting import nested_in
from evalreport.learners.parts import ObjectPart
from evalreport.learners.pipeline import Pipeline
from evalreport.learners.selectors import first_step, named_columns, picks_by_position
from evalreport.learners.training import Training
from evalreport.resampling.splitter import Splitter
from evalreport.results.findings import Reading
from evalreport.results.wording import joined, quoted
from evalreport.study.problems import Problems
from evalreport.study.schema.models import ModelSpec
from evalreport.usercode.builder import Builder

# scikit-learn's packages whose estimators compute on numbers, and its classes that also take text.
_OF_NUMBERS = """
    linear_model tree ensemble svm neighbors naive_bayes neural_network discriminant_analysis
    gaussian_process decomposition kernel_ridge kernel_approximation preprocessing feature_selection
"""
_TAKE_TEXT = ("Encoder", "FunctionTransformer")


@dataclass(frozen=True, eq=False, kw_only=True)
class MadeInPython(Pipeline):
    """A pipeline that ends in the caller's estimator, and gives it the data as they are.

    The table is encoded only if the estimator could not otherwise be fitted.
    """

    _final = ObjectPart
    _encodes = False

    # Whether the study leaves `encode` to its default.
    may_encode: bool = True
    model: str = ""
    # Whether its first step computes on the columns as numbers, whatever their names.
    reads_numbers: bool = False

    @classmethod
    def of(
        cls,
        spec: ModelSpec,
        candidates: Sequence[Candidate],
        builder: Builder,
        problems: Problems,
        **others: object,
    ) -> Learner:
        learner = super().of(spec, candidates, builder, problems)
        assert isinstance(learner, MadeInPython)
        return replace(learner, may_encode=not spec.given("encode"), model=str(others["name"]))

    def bound(self, name: str, splitter: Splitter, problems: Problems) -> Learner:
        learner = self._for_table(name, splitter.dataset) if self.may_encode else self
        estimators = nested_in(self.code.find(self.parts[-1].estimator))
        takes_labels = all(library_of(inner).takes_labels for inner, *_ in estimators)
        if takes_labels or {*map(repr, splitter.dataset.task.classes)} == {"0", "1"}:
            learner = replace(learner, as_labels=True, positive_last=False)
        return Pipeline.bound(learner, name, splitter, problems)

    def _for_table(self, name: str, dataset: Dataset) -> "MadeInPython":
        """This learner with the form of the table that its first step needs."""
        built = [part.build(self._builder(None)) for part in self.parts]
        _check_positions(built[0], name, dataset, self.features)
        readers = [
            inner for inner, same_columns, *_ in nested_in(first_step(built[0])) if same_columns
        ]
        # A search may put another step first.
        swaps = any(
            isinstance(v, dict) for candidate in self.candidates for v in candidate.values()
        )
        if not all(map(_computes_on_numbers, readers)) or swaps:
            return self
        learner = replace(self, reads_numbers=True)
        unusable = _unusable(readers, dataset, self.features)
        if unusable:
            text = (
                f"The estimator cannot take {joined([*map(quoted, unusable)], 'columns')} "
                "unencoded, so the table gets the automatic encoding."
            )
            readings = (Reading(text=text, model=self.model),)
            return replace(learner, encodes=True, as_read=False, readings=readings)
        tables = (dataset, *dataset.externals.values())
        is_plain = all(_is_plain(table.columns[n]) for table in tables for n in self.features)
        return replace(learner, as_array=is_plain and not any(map(_may_use_names, built)))

    def fit_pipeline(self, training: Training, threshold: float | None) -> Any:
        # From a frame, its steps learn the columns' names.
        return Pipeline.fit_pipeline(replace(self, as_array=False), training, threshold)

    @property
    def requested(self) -> tuple[str, ...]:
        return (*super().requested, *named_columns(self.code.find(self.parts[-1].estimator)))

    @property
    def plain_features(self) -> tuple[str, ...]:
        return self.features if self.reads_numbers and not self.encodes else self.encoded


def _unusable(readers: Sequence[Any], dataset: Dataset, features: Sequence[str]) -> list[str]:
    """The features on which a first step is sure to fail: text, dates or missing values."""
    from sklearn.utils import get_tags

    takes_missing = all(get_tags(member).input_tags.allow_nan for member in readers)
    takes_categories = any(hasattr(member, "categorical_features") for member in readers)
    unusable = []
    for name in features:
        column = dataset.columns[name]
        if column.own is None:
            is_usable = column.categories is None or takes_categories
        elif column.own.whole.dtype == "category" and takes_categories:
            is_usable = True
        else:
            is_usable = _are_numbers(column.own.whole)
        if not is_usable or (column.missing.any() and not takes_missing):
            unusable.append(name)
    return unusable


def _computes_on_numbers(estimator: Any) -> bool:
    package, _, module = type(estimator).__module__.partition(".")
    is_listed = package == "sklearn" and module.partition(".")[0] in _OF_NUMBERS.split()
    is_pipeline = package == "sklearn" and hasattr(estimator, "steps")
    return is_pipeline or (is_listed and not type(estimator).__name__.endswith(_TAKE_TEXT))


def _is_plain(column: Column) -> bool:
    """Whether a column holds just the floats that scikit-learn would make of the caller's cells."""
    if column.categories is not None or column.own is None:
        return column.categories is None
    cells = column.own.series
    is_numeric = cells.dtype in (np.float64, np.int64)
    return is_numeric and np.array_equal(cells.to_numpy(float), column.values, equal_nan=True)


def _may_use_names(estimator: Any) -> bool:
    """Whether an estimator holds any step that names columns, gives frames, or runs a search."""
    return any(
        library_of(inner).names_columns(inner)
        or internals.sets_output(inner)
        or hasattr(inner, "refit")
        for inner, *_ in nested_in(estimator)
    )


def _are_numbers(cells: Any) -> bool:
    try:
        return cells.dtype.kind not in "mM" and cells.astype(float) is not None
    except (TypeError, ValueError):
        return False


def _check_positions(first: Any, name: str, dataset: Dataset, features: Sequence[str]) -> None:
    """Asks if a pipeline picks columns by position, where an identifier was left out unasked."""
    left_out = [column for column in dataset.metadata.identifiers if column not in features]
    if left_out and picks_by_position(first):
        order = dataset.metadata.schema.header
        with_them = [column for column in order if column in (*features, *left_out)]
        table = f"datasets.{name}"
        raise question(
            f"it picks columns by position, and {quoted(left_out[0])} only names the rows, so is "
            "no feature.",
            Answer("the positions count without it", "features", [*features], table),
            Answer("they count it too", "features", with_them, table),
        )
