"""A model's pipeline as plain values, which can be hashed, sent to a worker and built there."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from evalreport.errors import suggest
from evalreport.study.code import code_names
from evalreport.study.hashing import digest
from evalreport.study.problems import Refused
from evalreport.study.schema.models import ModelSpec


@dataclass(frozen=True)
class Part:
    """A step or the final estimator, with its parameters as the study spells them."""

    name: str
    estimator: str
    params: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Recipe:
    """The last part is the estimator."""

    features: tuple[str, ...]
    parts: tuple[Part, ...]
    seed: int

    @cached_property
    def prefixes(self) -> tuple[str, ...]:
        """A hash for the encoding, and one for each part with all that comes before it."""
        hashes = [digest(self.features, self.seed)]
        for part in self.parts:
            hashes.append(digest(hashes[-1], part.estimator, sorted(part.params.items())))
        return tuple(hashes)

    @cached_property
    def code_names(self) -> tuple[str, ...]:
        """Every class and function that it uses, other than our own."""
        parts = [{"estimator": part.estimator, "params": part.params} for part in self.parts]
        return tuple(name for name in code_names(parts) if not name.startswith("evalreport."))

    def locate(self, key: str) -> tuple[int, str]:
        """The part and the parameter that a search key means."""
        step, dot, parameter = key.partition(".")
        if not dot:
            return len(self.parts) - 1, key
        names = [part.name for part in self.parts]
        if step not in names:
            raise Refused(f'there is no step "{step}".{suggest(step, names)}')
        return names.index(step), parameter

    def tuned(self, candidate: Mapping[str, Any]) -> "Recipe":
        parts = list(self.parts)
        for key, value in candidate.items():
            index, parameter = self.locate(key)
            parts[index] = replace(parts[index], params={**parts[index].params, parameter: value})
        return replace(self, parts=tuple(parts))


def recipe_of(model: ModelSpec, seed: int) -> Recipe:
    """A model's recipe, before a dataset gives it features."""
    assert model.estimator is not None
    written = [(step.name, step.estimator, step.params) for step in model.steps]
    parts: list[Part] = []
    for name, estimator, params in [*written, (None, model.estimator, model.params)]:
        taken = [part.name for part in parts]
        if name in taken:
            raise Refused(f'two steps are named "{name}".', "steps")
        default = estimator.rpartition(".")[2].lower()
        if default in taken:
            default += f"-{len(parts) + 1}"
        parts.append(Part(name or default, estimator, params))
    return Recipe((), tuple(parts), seed)
