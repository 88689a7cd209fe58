"""A pipeline's steps as plain values: builds, validates and describes each one."""

import inspect
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import JsonValue

from evalreport.core import internals
from evalreport.core.errors import Refused, unknown
from evalreport.learners.calendar import Calendar
from evalreport.learners.learner import Candidate, Traits
from evalreport.learners.nesting import is_sampler, printed
from evalreport.results.base import Params
from evalreport.results.models import Step
from evalreport.study.problems import Problems
from evalreport.study.schema.models import CALENDAR, ModelSpec, StepSpec
from evalreport.usercode.builder import Builder, check_parameter, nested_parameters, parameters
from evalreport.usercode.code import Code


@dataclass(frozen=True)
class Part:
    """A step of a pipeline, with its parameters as the study spells them.

    `estimator` names a class. An encoder has a `column`.
    """

    # Whether `estimator` names a function that returns the estimator, and not a class.
    is_factory: ClassVar[bool] = False

    name: str
    estimator: str
    params: Mapping[str, Any] = field(default_factory=dict)
    column: str | None = None

    @property
    def content(self) -> tuple[object, ...]:
        """All that a fit of this part depends on."""
        return self.column, self.estimator, sorted(self.params.items())

    def build(self, builder: Builder) -> Any:
        return builder.estimator(self.estimator, self.params)

    def check(self, builder: Builder, problems: Problems, *, final: bool = False) -> Any:
        """Validates and builds the estimator. Returns None if it added a problem to `problems`."""
        before = len(problems)
        with problems.at("estimator").catching():
            kind = builder.code.find_class(self.estimator)
            if final and not hasattr(kind, "predict"):
                raise Refused(f"{kind.__name__} does not predict. A transformer belongs in steps.")
            if self.column is not None and not hasattr(kind, "transform"):
                raise Refused(f"{kind.__name__} does not transform, so it cannot encode a column.")
            if not final and not (hasattr(kind, "transform") or hasattr(kind, "fit_resample")):
                raise Refused(
                    f"{kind.__name__} neither transforms nor resamples, so it is no step."
                )
            for key, value in self.params.items():
                if "__" not in key:
                    with problems.at("params", key).catching():
                        check_parameter(kind, key)
                        _check_value(kind, key, builder.argument(kind, key, value), builder)
        if len(problems) == before:
            with problems.at("params").catching():
                return check_built(self.build(builder), builder)
        return None

    def required(self, candidate: Candidate, code: Code) -> Candidate:
        """The values of a candidate without which this part cannot be built."""
        return {}

    def traits(self, built: Any) -> Traits:
        return Traits.of(built)

    def stated(self, tuned: Collection[str]) -> Params:
        """The parameters that the study gives, other than those that are tuned."""
        return as_params({key: value for key, value in self.params.items() if key not in tuned})

    def describe(self, tuned: Collection[str], builder: Builder) -> Step:
        """Describes the step for the model card."""
        kind = builder.code.find_class(self.estimator)
        defaults = {
            key: builder.seed if key == "random_state" else default
            for key, default in parameters(kind).items()
            if key not in {"**", *self.params, *tuned} and _is_simple(default)
            if key != "random_state" or "random_seed" not in self.params
        }
        return Step(
            name=self.name,
            estimator=self.estimator,
            role="sampler" if hasattr(kind, "fit_resample") else "transformer",
            params=self.stated(tuned),
            defaults=as_params(defaults),
            column=self.column,
        )


@dataclass(frozen=True)
class CalendarPart(Part):
    """The `calendar` encoder."""

    def build(self, builder: Builder) -> Any:
        if self.params:
            raise Refused(f'"{CALENDAR}" takes no parameters.')
        return Calendar()

    def check(self, builder: Builder, problems: Problems, *, final: bool = False) -> Any:
        with problems.at("params").catching():
            return self.build(builder)
        return None

    def describe(self, tuned: Collection[str], builder: Builder) -> Step:
        params: Params = {"makes": "a trend; one-hot month, weekday and hour, where they vary"}
        return Step(
            name=self.name,
            estimator=CALENDAR,
            role="transformer",
            params=params,
            column=self.column,
        )


@dataclass(frozen=True)
class ObjectPart(Part):
    """A step whose `estimator` stands for an object in the caller's memory."""

    is_factory = True

    def check(self, builder: Builder, problems: Problems, *, final: bool = False) -> Any:
        with problems.at("estimator").catching():
            given = builder.code.find(self.estimator)
            methods = ["predict"] if final else ["transform", "fit_resample"]
            if not any(hasattr(given, method) for method in methods):
                role = "model" if final else "step"
                raise Refused(f"{type(given).__name__} has no {methods[0]}, so it is no {role}.")
            with problems.at("params" if self.params else "estimator").catching():
                return check_built(self.build(builder), builder)
        return None

    def traits(self, built: Any) -> Traits:
        return Traits.of(built).printing(built)

    def describe(self, tuned: Collection[str], builder: Builder) -> Step:
        given = builder.code.find(self.estimator)
        return Step(
            name=self.name,
            estimator=type(given).__name__,
            role="sampler" if is_sampler(given) else "transformer",
            params=self.stated(tuned),
            column=self.column,
            printed=printed(given),
        )


def parts_of(spec: ModelSpec, last: type[Part], code: Code) -> list[Part]:
    """A model's encoders, its steps, and then its estimator or factory."""
    final = StepSpec(estimator=spec.factory or spec.estimator or "", params=spec.params)
    encoders = [(step, column) for column, steps in (spec.encode or {}).items() for step in steps]
    parts: list[Part] = []
    for step, column in [*encoders, *((step, None) for step in (*spec.steps, final))]:
        taken = [part.name for part in parts]
        if step.name in taken:
            raise Refused(f'two steps are named "{step.name}".', "steps")
        held = code.objects.get(step.estimator)
        default = (held.label if held else step.estimator.rpartition(".")[2]).lower()
        if default in taken:
            default += f"-{len(parts) + 1}"
        kind = last if step is final else ObjectPart if code.is_estimator(step.estimator) else Part
        if step.estimator == CALENDAR:
            if column is None or column in (part.column for part in parts):
                example = f'encode = {{ COLUMN = "{CALENDAR}" }}'
                raise Refused(f'"{CALENDAR}" must be the first encoder of a column: {example}.')
            kind = CalendarPart
        parts.append(kind(step.name or default, step.estimator, step.params, column))
    return parts


def check_built(built: Any, builder: Builder) -> Any:
    """Checks the parameters of an estimator and of those inside it, and returns it."""
    inside = [value for value in nested_parameters(built).values() if not isinstance(value, type)]
    for owner in (built, *inside):
        for key in internals.constraints(type(owner)).keys() & getattr(owner, "__dict__", ()):
            _check_value(type(owner), key, getattr(owner, key), builder)
    return built


def _check_value(kind: type, key: str, value: Any, builder: Builder) -> None:
    """Applies the constraints that scikit-learn would apply at the start of a fit."""
    if key == "constant" and builder.coding is None:
        return
    try:
        internals.validate_parameter(kind, key, value)
    except ValueError as error:
        words = [*internals.allowed_words(kind, key), "None"] if isinstance(value, str) else []
        raise (
            unknown(str(error), str(value), words, listed=0) if words else Refused(str(error))
        ) from None


def as_json(value: Any) -> JsonValue:
    """Converts a parameter to JSON: "None" becomes null, and unsupported types become text."""
    if isinstance(value, Mapping):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if value is None or value == "None":
        return None
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return str(getattr(value, "__name__", value))


def as_params(values: Mapping[str, Any]) -> Params:
    return {key: as_json(value) for key, value in values.items()}


def _is_simple(default: Any) -> bool:
    if isinstance(default, str):
        return default not in ("deprecated", "warn")
    return default is None or isinstance(default, int | float | tuple) or inspect.isroutine(default)
