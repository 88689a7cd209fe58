"""Counts a study's tables, pairs and fits from its file alone, to check them against limits."""

import math
from typing import Any

from evalreport.core import limits
from evalreport.study.problems import Problems
from evalreport.study.schema.datasets import DatasetSpec
from evalreport.study.schema.evaluation import SplitSpec
from evalreport.study.schema.models import ModelSpec, SearchSpec
from evalreport.study.schema.study import ComparisonSpec


def check_counts(raw: dict[str, Any], problems: Problems) -> None:
    for key, limit in (
        ("datasets", limits.DATASETS),
        ("models", limits.MODELS),
        ("comparisons", limits.COMPARISONS),
        ("gates", limits.GATES),
        ("charts", limits.CHARTS),
    ):
        tables = raw.get(key)
        if isinstance(tables, dict | list):
            with problems.at(key).catching():
                limits.check(len(tables), limit, f"has {{}} {key}", "Split the study.")


def count_pairs(comparison: ComparisonSpec, models: dict[str, ModelSpec]) -> int:
    """The number of pairs in a comparison: each model with `against`, or else all pairs of models.

    The automatic baseline is counted only as `against`.
    """
    count = sum(name in models for name in {*(comparison.models or models)} - {comparison.against})
    return math.comb(count, 2) if comparison.against is None else count


def count_candidates(search: SearchSpec) -> int:
    if search.grid is not None:
        return sum(math.prod(map(len, grid.values())) for grid in search.grid)
    choices = (search.random or {}).values()
    if all(isinstance(values, list) for values in choices):
        return min(search.candidates, math.prod(map(len, choices)))
    return search.candidates


def least_fits(dataset: DatasetSpec, split: SplitSpec, models: dict[str, ModelSpec]) -> int:
    """A lower bound on a dataset's fits. Searches or splits past their own limits count as 0."""
    in_time = split.method == "time" or (split.method is None and dataset.time is not None)
    by_column = split.column is not None
    outer = split.folds * (1 if in_time else split.repeats or (3 if split.shuffle else 1))
    is_held_out = split.method == "holdout" or (split.method is None and dataset.test_path)
    if by_column or is_held_out or dataset.cutoff:
        outer = 1
    fits = sum(model.blend is None for model in models.values()) + 1
    for search in (model.search for model in models.values() if model.search):
        candidates = count_candidates(search)
        if candidates <= limits.CANDIDATES:
            one_fold = split.validation_size or by_column or search.method == "halving"
            fits += candidates * (1 if one_fold else search.folds)
    return outer * fits if outer <= limits.SPLITS else 0
