"""Writes a study that Python gives as a dict in the language of a study file.

Each object in it gets a name, so that the compiler reads this study as it reads any other.
"""

import datetime
import os
import sys
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from evalreport.core import limits
from evalreport.core.errors import Refused, within
from evalreport.core.toml import key as toml_key
from evalreport.core.toml import toml
from evalreport.usercode.code import Composed
from evalreport.usercode.objects import InMemory, hold, hold_table, is_users_own, level_names

# The keys under which values are passed to code, and may be anything.
_ARGUMENTS = ("params", "grid", "random")
_FUNCTIONS = ("function", "factory", "loader")
# The top-level tables that hold a table for each name.
_NAMED = ("datasets", "models", "metrics", "charts")
_SEQUENCES = list | tuple | range | np.ndarray | pd.Index | pd.Series
# A name has this much of its object's hash. The cache uses all of it.
_DIGITS = 8


def is_frame(value: object) -> bool:
    polars = sys.modules.get("polars")
    return isinstance(value, pd.DataFrame) or bool(polars and isinstance(value, polars.DataFrame))


def compose(study: Mapping[str, Any], name: str) -> Composed:
    """The study as TOML. Raises `Refused` at the key of a value that has no place in it."""
    composer = _Composer()
    tables = composer.table(study, ())
    return Composed(name, "\n".join(_lines(tables)).lstrip() + "\n", composer.objects)


@dataclass
class _Composer:
    objects: dict[str, InMemory] = field(default_factory=dict)

    def table(self, given: Mapping[Any, Any], place: tuple[str, ...]) -> dict[str, Any]:
        if len(place) > limits.NESTING:
            message = f"is nested past the limit of {limits.NESTING} levels."
            raise Refused(message, code="past-limit")
        table = {}
        for key, value in given.items():
            name = str(key).lower() if isinstance(key, bool | np.bool_) else str(key)
            # As in Python, None leaves a key at its default.
            if value is not None or _is_argument(place):
                with within(name):
                    table[name] = self.value(value, (*place, name))
        if len(place) == 2 and place[0] == "datasets" and is_frame(given.get("table")):
            _drop_index(table, given["table"])
        return table

    def value(self, given: Any, place: tuple[str, ...]) -> Any:
        if isinstance(given, np.generic) and not isinstance(given, np.datetime64):
            given = given.item()
        if isinstance(given, np.datetime64 | pd.Timestamp):
            return pd.Timestamp(given).to_pydatetime()
        if given is None:
            return "None"
        if isinstance(given, os.PathLike):
            return os.fspath(given)
        # An enumeration of text or numbers counts as its value.
        for kind in (bool, str, int, float):
            if isinstance(given, kind):
                return kind.__str__(given) if kind is str else kind(given)
        if isinstance(given, datetime.date | datetime.time):
            return given
        if is_frame(given) and not _is_argument(place):
            return self._frame(given, place)
        if isinstance(given, Mapping):
            return self.table(given, place)
        if isinstance(given, set | frozenset):
            given = sorted(given, key=repr)
        if isinstance(given, _SEQUENCES) and not _is_array_argument(given, place):
            return [self.value(item, (*place, "")) for item in given]
        return self._object(given, place)

    def _frame(self, frame: Any, place: tuple[str, ...]) -> Any:
        if place[0] == "datasets" and place[-1] == "table":
            return self._name(hold_table(frame))
        if place[0] == "datasets" and (place[2:-1] == ("external",) or place[2:] == ("history",)):
            return {"table": self._name(hold_table(frame))}
        raise Refused('takes no frame. A frame belongs in {"table": FRAME, "target": "COLUMN"}.')

    def _object(self, given: Any, place: tuple[str, ...]) -> Any:
        """What stands for an estimator, a function or another parameter."""
        keys, kind = [key for key in place if key], type(given).__name__
        if "search" in place[2:] and hasattr(given, "rvs"):
            raise Refused('takes no distribution. Write {"low": …, "high": …, "log": True}.')
        if place[-1] == "table" and not _is_argument(place):
            advice = " Call its collect()." if hasattr(given, "collect") else ""
            raise Refused(f"takes a pandas or Polars frame, not a {kind}.{advice}")
        if place[-1] in _FUNCTIONS and callable(given):
            return self._code(given)
        if place[-1] == "estimator" and hasattr(given, "fit"):
            return self._code(given)
        if _is_argument(place):
            is_made = hasattr(given, "fit") and not isinstance(given, type)
            return {"estimator" if is_made else "function": self._name(hold(given))}
        is_model = keys[0] == "models" and len(keys) == 2
        is_step = keys[0] == "models" and keys[2:3] in (["steps"], ["encode"])
        if (is_model or is_step) and hasattr(given, "fit"):
            return {"estimator": self._code(given)}
        if is_model and callable(given):
            return {"factory": self._code(given)}
        if is_model or place[-1] == "estimator":
            raise Refused(f"is a {kind}, which has no fit method, so it is no estimator.")
        raise Refused(
            f"takes no {kind}. Give text, a number, a list or a dict, as in a study file."
        )

    def _code(self, given: Any) -> str:
        return _dotted_name(given) or self._name(hold(given))

    def _name(self, held: InMemory) -> str:
        digits = held.hash or uuid.uuid4().hex
        name = f"<{held.label} {digits[:_DIGITS]}>"
        if self.objects.setdefault(name, held).hash != held.hash:
            self.objects[name := f"<{held.label} {digits}>"] = held
        return name


def _is_argument(place: tuple[str, ...]) -> bool:
    return any(key in _ARGUMENTS for key in place[2:])


def _is_array_argument(given: Any, place: tuple[str, ...]) -> bool:
    """Whether a parameter is an array or a series, which its code may need to be one."""
    is_passed = "params" in place[2:] and place[-1] != "params"
    return is_passed and isinstance(given, np.ndarray | pd.Series | pd.Index)


def _dotted_name(given: Any) -> str | None:
    """The shortest name by which a study file would give a library's class or function."""
    module, name = getattr(given, "__module__", None), getattr(given, "__qualname__", None)
    if not isinstance(module, str) or not isinstance(name, str) or is_users_own(module):
        return None
    parts = module.split(".")
    packages = (".".join(parts[:length]) for length in range(1, len(parts) + 1))
    homes = (home for home in packages if getattr(sys.modules.get(home), name, None) is given)
    return next((f"{home}.{name}" for home in homes), None)


def _drop_index(dataset: dict[str, Any], frame: Any) -> None:
    """Keeps a named index from the features, as scikit-learn does. It may have any other role."""
    levels = level_names(frame.index) if hasattr(frame, "iloc") else []
    hidden = [
        str(name).strip() for name in levels if name is not None and name not in frame.columns
    ]
    dropped = dataset.get("drop", [])
    if hidden and "features" not in dataset and isinstance(dropped, list):
        dataset["drop"] = [*dict.fromkeys([*dropped, *hidden])]


def _lines(tables: Mapping[str, Any]) -> Iterator[str]:
    """The study as its author would lay it out."""

    def pairs(table: Mapping[str, Any]) -> Iterator[str]:
        return (f"{toml_key(key)} = {toml(value)}" for key, value in table.items())

    sections: list[tuple[str, Mapping[str, Any]]] = []
    for key, value in tables.items():
        inner = [*value.values()] if isinstance(value, dict) else value
        holds_tables = isinstance(inner, list) and {*map(type, inner)} == {dict}
        if holds_tables and isinstance(value, list):
            sections += [(f"[[{toml_key(key)}]]", table) for table in value]
        elif holds_tables and key in _NAMED:
            sections += [(f"[{key}.{toml_key(name)}]", table) for name, table in value.items()]
        elif isinstance(value, dict):
            sections.append((f"[{toml_key(key)}]", value))
        else:
            yield from pairs({key: value})
    for header, table in sections:
        yield from ("", header, *pairs(table))
