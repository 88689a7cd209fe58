"""Builds estimators from names and TOML values."""

import copy
import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, partial
from typing import Any

from evalreport.core import internals
from evalreport.core.errors import Refused, blaming, describe_error, unknown
from evalreport.tasks.coding import Coding
from evalreport.usercode.code import Code

_BY_CLASS = ("class_weight", "class_weights", "sampling_strategy")


@dataclass(frozen=True)
class Builder:
    """Turns a study's TOML values into estimators, functions and their arguments.

    `coding` translates class labels in parameters. It is None until the data has been read.
    """

    code: Code
    seed: int
    coding: Coding | None = None

    def estimator(self, name: str, params: Mapping[str, Any]) -> Any:
        """An instance of the named class, seeded unless `params` give a seed."""
        if self.code.is_estimator(name):
            return self.from_object(name, params)
        # A parameter may hold a splitter too, as `cv` does.
        kind = self.code.find_class(name, ("fit", "get_n_splits"))
        direct = {key: value for key, value in params.items() if "__" not in key}
        for key in direct:
            check_parameter(kind, key)
        arguments = {key: self.argument(kind, key, value) for key, value in direct.items()}
        # CatBoost takes random_state or random_seed, but not both.
        if (
            "random_state" in parameters(kind)
            and "random_seed" not in direct
            and _accepts_seed(kind, direct)
        ):
            arguments.setdefault("random_state", self.seed)
        with self.code.on_path(), blaming(f"{kind.__name__} cannot be made:"):
            built = kind(**arguments)
        if not kind.__module__.startswith("sklearn."):
            self._seed(built, (key for key in nested_parameters(built) if "__" in key))
        for key in (key for key in params if key not in direct):
            self._set_nested(built, key, params[key])
        return built

    def from_factory(self, name: str, params: Mapping[str, Any]) -> Any:
        """Calls a factory for an estimator. Parameters that it does not take go to `set_params`."""
        function = self.code.find_function(name)
        takes = parameters(function)
        direct = {
            k: v for k, v in params.items() if k in takes or ("**" in takes and "__" not in k)
        }
        arguments = self.arguments(function, direct)
        try:
            with self.code.on_path():
                built = function(**arguments)
        except (Exception, SystemExit) as error:
            if isinstance(error, TypeError):
                for key in params.keys() - direct.keys():
                    check_parameter(function, key)
            raise Refused(f"{name} raised {describe_error(error)}", code="user-code") from None
        if isinstance(built, type) or not all(
            hasattr(built, method) for method in ("fit", "predict")
        ):
            what = "a class" if isinstance(built, type) else f"a {type(built).__name__}"
            raise Refused(f"{name} returned {what}, not an estimator with fit and predict.")
        inside = nested_parameters(built)
        for key in params.keys() - direct.keys() - inside.keys():
            message = f'neither {name} nor what it returns has a parameter "{key}".'
            raise unknown(message, key, [*takes, *inside])
        return self._finished(built, {key: params[key] for key in params if key not in direct})

    def from_object(self, name: str, params: Mapping[str, Any]) -> Any:
        """A copy of an estimator from the caller's memory, with these parameters set."""
        estimator = self.code.find(name)
        with self.code.on_path(), blaming(f"copying {type(estimator).__name__} raised"):
            built = copy.deepcopy(estimator)
        return self._finished(built, params)

    def _finished(self, built: Any, params: Mapping[str, Any]) -> Any:
        """An estimator that the user made, with its seeds, its classes' codes and `params` set."""
        inside = nested_parameters(built)
        self._seed(built, inside)
        for key, value in inside.items():
            if key.rpartition("__")[2] in _BY_CLASS and isinstance(value, dict):
                built.set_params(**{key: self.by_class(value)})
        # A step is replaced before its own parameters are set.
        for key in sorted(params, key=lambda key: key.count("__")):
            self._set_nested(built, key, params[key])
        return built

    def _seed(self, built: Any, keys: Iterable[str]) -> None:
        seeds = [key for key in keys if key.rpartition("__")[2] == "random_state"]
        if seeds:
            inside = nested_parameters(built)
            built.set_params(**{key: self.seed for key in seeds if inside[key] is None})

    def argument(self, kind: type, key: str, raw: Any) -> Any:
        """A TOML value as the class takes it for this parameter."""
        if key in _BY_CLASS and _is_plain_table(raw):
            return self.by_class(raw)
        if key == "constant" and kind.__name__ == "DummyClassifier":
            return next(iter(self.by_class({raw: None})), None)
        value = self.value(raw)
        return tuple(value) if isinstance(value, list) and _wants_tuple(kind, key) else value

    def by_class(self, table: Mapping[Any, Any]) -> dict[Any, Any]:
        """A table by class labels, with the labels as the estimator will see them."""
        return (self.coding or Coding()).keyed(table)

    def value(self, raw: Any) -> Any:
        """Converts a TOML value, building each table that names an estimator or a function."""
        if isinstance(raw, list):
            items = [self.value(item) for item in raw]
            # ("name", estimator) pairs, as ensembles and pipelines take them.
            named = len(items) > 1 and isinstance(items[0], str) and hasattr(items[1], "fit")
            return tuple(items) if named else items
        if _is_plain_table(raw):
            return {key: self.value(item) for key, item in raw.items()}
        if isinstance(raw, dict):
            return self._code(raw)
        return None if raw == "None" else raw

    def _code(self, raw: dict[str, Any]) -> Any:
        kind = "estimator" if "estimator" in raw else "function"
        name, params = raw[kind], raw.get("params", {})
        for key in raw.keys() - {kind, "params"}:
            raise unknown(f'"{key}" is no key of a table with {kind}.', key, ["params"])
        if not isinstance(name, str) or not isinstance(params, dict):
            raise Refused(f"{kind} takes a name in quotes, and params a table.")
        if kind == "estimator":
            return self.estimator(name, params)
        if name in self.code.objects and not params:
            # Any other object that the caller gave as a parameter, such as a splitter.
            return copy.deepcopy(self.code.find(name))
        function = self.code.find_function(name)
        arguments = self.arguments(function, params)
        return partial(function, **arguments) if arguments else function

    def arguments(self, function: Any, params: Mapping[str, Any]) -> dict[str, Any]:
        """A function's keyword arguments, with the seed where it takes one."""
        arguments = {key: self.value(value) for key, value in params.items()}
        if "random_state" in parameters(function):
            arguments.setdefault("random_state", self.seed)
        return arguments

    def _set_nested(self, built: Any, key: str, raw: Any) -> None:
        inside = nested_parameters(built)
        if key not in inside:
            name = type(built).__name__
            raise unknown(f'{name} has no parameter "{key}".', key, inside)
        owner, _, leaf = key.rpartition("__")
        built.set_params(**{key: self.argument(type(inside.get(owner, built)), leaf, raw)})


def nested_parameters(estimator: Any) -> dict[str, Any]:
    """An estimator's parameters at any depth, if it follows scikit-learn's convention for them."""
    try:
        return dict(estimator.get_params(deep=True)) if hasattr(estimator, "set_params") else {}
    except (AttributeError, TypeError, RuntimeError):
        return {}


def _is_plain_table(raw: Any) -> bool:
    return isinstance(raw, dict) and not {"estimator", "function"} & raw.keys()


@cache
def parameters(callable_: Any) -> dict[str, Any]:
    """Defaults by parameter; "**" stands for a signature that takes any other keyword."""
    try:
        signature = inspect.signature(callable_).parameters.values()
    except (TypeError, ValueError):
        return {"**": None}
    defaults = {"**" if p.kind is p.VAR_KEYWORD else p.name: p.default for p in signature}
    if "**" in defaults and internals.inherits_parameters(callable_):
        for base in callable_.__mro__[1:-1]:
            defaults = parameters(base) | defaults
    return defaults


def check_parameter(callable_: Any, key: str) -> None:
    """Refuses a keyword that a class or function does not take."""
    known = parameters(callable_)
    # With **kwargs a misspelt keyword would be ignored, so reject near misses.
    if key in known or ("**" in known and not get_close_matches(key, known, cutoff=0.9)):
        return
    name = getattr(callable_, "__name__", "it")
    raise unknown(f'{name} has no parameter "{key}".', key, sorted(known.keys() - {"**"}))


def _accepts_seed(kind: type, params: Mapping[str, Any]) -> bool:
    """Whether a class may be given `random_state`. A splitter that does not shuffle rejects it."""
    return hasattr(kind, "fit") or bool(
        params.get("shuffle", parameters(kind).get("shuffle", True))
    )


def _wants_tuple(kind: type, key: str) -> bool:
    allowed = internals.constraints(kind).get(key, [])
    in_constraints = tuple in allowed and list not in allowed
    return in_constraints or isinstance(parameters(kind).get(key), tuple)
