"""Checks a model's estimators and parameters by building them, without fitting."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from sklearn.base import is_classifier, is_regressor
from sklearn.utils._param_validation import validate_parameter_constraints

from evalreport.errors import suggest
from evalreport.results.base import Task
from evalreport.study.candidates import Candidate, candidates_of
from evalreport.study.code import find_class
from evalreport.study.estimators import Builder, check_parameter
from evalreport.study.problems import Problems, Refused
from evalreport.study.recipes import Part, Recipe, recipe_of
from evalreport.study.schema.models import ModelSpec


@dataclass(frozen=True)
class CheckedModel:
    """`task` is None where the estimator does not say what it does."""

    spec: ModelSpec
    recipe: Recipe
    candidates: tuple[Candidate, ...]
    task: Task | None


def check_model(spec: ModelSpec, seed: int, problems: Problems) -> CheckedModel | None:
    """Call with the study's code on the path."""
    with problems.catching():
        recipe = recipe_of(spec, seed)
        candidates: list[Candidate] = []
        if spec.search is not None:
            with problems.at("search").catching():
                candidates = candidates_of(spec.search, seed, problems.at("search"))
        model = CheckedModel(spec, recipe, tuple(candidates), None)
        final = check_values(model, Builder(seed), problems)
        return replace(model, task=task_of(final))
    return None


def check_values(model: CheckedModel, builder: Builder, problems: Problems) -> Any:
    """Build every part, and every searched value. Returns the final estimator, if it builds."""
    recipe = model.recipe
    built: list[Any] = []
    for index, part in enumerate(recipe.parts):
        final = index == len(recipe.parts) - 1
        where = problems if final else problems.at("steps", index)
        built.append(_check_part(part, builder, where, final=final))
    search = model.spec.search
    searched = problems.at("search", "grid" if search and search.grid else "random")
    seen: set[tuple[str, str]] = set()
    refused: set[str] = set()
    for candidate in model.candidates:
        for key, value in candidate.items():
            if key in refused or (key, repr(value)) in seen:
                continue
            seen.add((key, repr(value)))
            try:
                index, _ = recipe.locate(key)
                # A key that reaches inside needs the rest of its candidate to reach into.
                part = recipe.tuned(candidate if "__" in key else {key: value}).parts[index]
                if built[index] is not None:
                    _build(part.estimator, part.params, builder)
            except Refused as refusal:
                refused.add(key)
                searched.at(key).add(str(refusal))
    return built[-1]


def task_of(estimator: Any) -> Task | None:
    if hasattr(estimator, "__sklearn_tags__"):
        try:
            if is_classifier(estimator):
                return "classification"
            if is_regressor(estimator):
                return "regression"
        except AttributeError:
            pass  # A mixin used without BaseEstimator has no tags to give.
    declared: dict[object, Task] = {"classifier": "classification", "regressor": "regression"}
    return declared.get(getattr(estimator, "_estimator_type", None))


def _check_part(part: Part, builder: Builder, problems: Problems, *, final: bool) -> Any:
    before = len(problems)
    with problems.at("estimator").catching():
        kind = find_class(part.estimator)
        if final and not hasattr(kind, "predict"):
            raise Refused(f"{kind.__name__} does not predict. A transformer belongs in steps.")
        if not final and not (hasattr(kind, "transform") or hasattr(kind, "fit_resample")):
            raise Refused(f"{kind.__name__} neither transforms nor resamples, so it is no step.")
        for key, value in part.params.items():
            if "__" not in key:
                with problems.at("params", key).catching():
                    check_parameter(kind, key)
                    _check_value(kind, key, builder.argument(kind, key, value), builder)
    if len(problems) == before:
        with problems.at("params").catching():
            return _build(part.estimator, part.params, builder)
    return None


def _build(name: str, params: Mapping[str, Any], builder: Builder) -> Any:
    built = builder.estimator(name, params)
    owners = [built]
    if hasattr(built, "_parameter_constraints"):
        owners += [v for v in built.get_params(deep=True).values() if not isinstance(v, type)]
    for owner in owners:
        if hasattr(owner, "_parameter_constraints"):
            for key in owner._parameter_constraints.keys() & vars(owner).keys():
                _check_value(type(owner), key, getattr(owner, key), builder)
    return built


def _check_value(kind: type, key: str, value: Any, builder: Builder) -> None:
    """Apply the constraints that scikit-learn would apply at the start of a fit."""
    constraints = getattr(kind, "_parameter_constraints", {})
    if key == "constant" and builder.labels is None:
        return
    try:
        validate_parameter_constraints(constraints, {key: value}, kind.__name__)
    except ValueError as error:
        choices = sorted(re.findall(r"'([^']*)'", "".join(re.findall(r"\{.*?\}", str(error)))))
        hint = suggest(value, [*choices, "None"], listed=0) if isinstance(value, str) else ""
        raise Refused(f"{error}{hint}") from None
