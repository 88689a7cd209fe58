"""The learner whose estimator is an object that the caller has made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from evalreport.core.errors import Answer, question
from evalreport.data.dataset import Dataset
from evalreport.learners.learner import Candidate, Learner
from evalreport.learners.nesting import nested_in
from evalreport.learners.parts import ObjectPart
from evalreport.learners.pipeline import Pipeline
from evalreport.learners.selectors import first_step, named_columns, picks_by_position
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
    """A pipeline that ends in the caller's estimator, and gives it the table as it is.

    The table is encoded only if the estimator could not otherwise be fitted.
    """

    _final = ObjectPart
    _encodes = False

    # Whether the study leaves `encode` to its default.
    may_encode: bool = True
    model: str = ""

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
        learner, dataset = self, splitter.dataset
        if self.may_encode:
            first = self.parts[0].build(self._builder(None))
            _check_positions(first, name, dataset, self.features)
            if unusable := _unusable(first_step(first), dataset, self.features):
                text = (
                    f"{type(first_step(first)).__name__} cannot take "
                    f"{joined([*map(quoted, unusable)], 'columns')} unencoded, so its table gets "
                    "the automatic encoding."
                )
                learner = replace(
                    self,
                    encodes=True,
                    as_read=False,
                    readings=(Reading(text=text, model=self.model),),
                )
        return Pipeline.bound(learner, name, splitter, problems)

    @property
    def requested(self) -> tuple[str, ...]:
        return (*super().requested, *named_columns(self.code.find(self.parts[-1].estimator)))

    @property
    def plain_features(self) -> tuple[str, ...]:
        return self.encoded


def _unusable(step: Any, dataset: Dataset, features: Sequence[str]) -> list[str]:
    """The features on which a first step is sure to fail: text, dates or missing values."""
    from sklearn.utils import get_tags

    members = [inner for inner, same_columns, *_ in nested_in(step) if same_columns]
    if not all(map(_computes_on_numbers, members)):
        return []
    takes_missing = all(get_tags(member).input_tags.allow_nan for member in members)
    takes_categories = any(hasattr(member, "categorical_features") for member in members)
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
