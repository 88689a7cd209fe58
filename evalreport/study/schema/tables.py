"""What all tables of the study language share."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator


class TomlTable(BaseModel):
    """A TOML table. The docstring under a key describes it in the JSON Schema and the manual."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        strict=True,
        allow_inf_nan=False,
        defer_build=True,
        use_attribute_docstrings=True,
    )

    def given(self, *keys: str) -> list[str]:
        """The keys among `keys` that the study sets."""
        return [key for key in keys if key in self.model_fields_set]

    def none_of(self, *keys: str, reason: str) -> None:
        """Raises ValueError if any of `keys` is set. `reason` follows the key in the message."""
        given = self.given(*keys)
        if given:
            raise ValueError(f"{given[0]} {reason}")

    def at_most_one(self, *keys: str) -> None:
        given = self.given(*keys)
        if len(given) > 1:
            raise ValueError(f"{' and '.join(given)} cannot be used together. Keep one.")

    def exactly_one(self, *keys: str) -> None:
        self.at_most_one(*keys)
        if not self.given(*keys):
            raise ValueError(f"needs {'one of: ' if len(keys) > 1 else ''}{', '.join(keys)}.")


@dataclass(frozen=True)
class FileKey:
    """An annotation for a key whose value is the path of a file, a folder or a glob.

    Includes rebase such a path, the cache hashes its files, and `serve` watches them. With
    `placeholders`, the path may hold {dataset} and {model}.
    """

    placeholders: bool = False

    @staticmethod
    def filled(path: str, dataset: str, model: str) -> str:
        names = {"{dataset}": dataset, "{model}": model}
        return re.sub(r"\{(dataset|model)\}", lambda match: names[match[0]], path)


def shorthand(key: str) -> Callable[[Any], Any]:
    """A validator that expands a bare value to a table that sets only `key`."""
    return lambda value: value if isinstance(value, dict) else {key: value}


def listed(value: Any) -> Any:
    """Wraps a bare value in a list."""
    return value if isinstance(value, list) else [value]


def switch(value: Any) -> Any:
    """Converts true to an empty table, which takes the defaults, and false to None."""
    return {} if value is True else None if value is False else value


def dotted(given: Any) -> Any:
    """Flattens a dotted column name such as `doc.level`, which TOML parses as nested tables."""
    if not isinstance(given, dict):
        return given
    flat: dict[str, Any] = {}
    for key, value in given.items():
        inner = dotted(value) if isinstance(value, dict) and value else None
        flat |= {f"{key}.{k}": v for k, v in inner.items()} if inner else {key: value}
    return flat


def distinct(names: list[str]) -> list[str]:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise ValueError(f'lists "{name}" twice.')
        seen.add(name)
    return names


def _scalar(value: Any) -> str | int | float | bool:
    if not isinstance(value, str | int | float | bool):
        raise ValueError("must be text, a number, true or false.")
    return value


_Item = TypeVar("_Item")
Some = Annotated[list[_Item], Field(min_length=1)]
Names = Annotated[list[str], AfterValidator(distinct)]
SomeNames = Annotated[list[str], Field(min_length=1), AfterValidator(distinct)]
Share = Annotated[float, Field(gt=0, lt=1)]
Scalar = Annotated[
    str | int | float | bool, PlainValidator(_scalar, json_schema_input_type=str | float | bool)
]
Where = Annotated[dict[str, Scalar], BeforeValidator(dotted)]
