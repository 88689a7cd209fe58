"""Joins a study with the files that it includes."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any

from evalreport.core import limits
from evalreport.core.errors import Refused
from evalreport.study.document import parse, read_text
from evalreport.study.files import rebase
from evalreport.study.schema.datasets import SOURCES
from evalreport.study.schema.models import KINDS

# A table with one of these keys replaces the included table of its name. Others are merged.
_DEFINING = {"datasets": SOURCES, "models": KINDS, "metrics": ("function",)}
_ADDED_UP = ("comparisons", "gates", "mute")


@dataclass
class MergedStudy:
    """A study's tables, merged with those of its included files.

    `sources` has each file's text, the study's first. `origins` has each key's file, and its name
    in that file.
    """

    tables: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    origins: dict[str, tuple[str, str]] = field(default_factory=dict)
    # Every file that was asked for, even one that could not be read.
    named: list[str] = field(default_factory=list)


def read_joined(
    study: Path, into: MergedStudy | None = None, text: str | None = None
) -> MergedStudy:
    """Reads a study and its includes. If it raises, `into` holds what was read until then.

    `text` stands for the study's own file.
    """
    joined, seen = into or MergedStudy(), set[str]()

    def visit(name: str, chain: tuple[str, ...]) -> None:
        file = study.parent / name
        given = None if chain else text
        joined.named += [name] if given is None else []
        try:
            real = os.path.realpath(file) if given is None else ""
            if real in chain:
                raise Refused("includes itself, directly or not.")
            if real in seen:
                return
            if len(seen) > limits.INCLUDED_FILES:
                raise Refused(
                    f"is past the limit of {limits.INCLUDED_FILES} included files.",
                    code="past-limit",
                )
            seen.add(real)
            joined.sources[name] = read_text(file) if given is None else given
            tables = parse(joined.sources[name])
            _check_include(tables)
        except (Refused, ValueError) as error:
            refusal = error if isinstance(error, Refused) else Refused(str(error))
            if chain:
                refusal = replace(refusal, message=str(refusal.problem(name)), key="include")
            raise refusal from None
        if chain:
            rebase(tables, PurePath(name).parent)
        _fill(joined, tables, str(file) if given is None else "")
        # The first file merged wins, so go in reverse to let later includes override earlier ones.
        for included in reversed(tables.get("include", [])):
            visit(PurePath(included).as_posix(), (*chain, real))

    visit(study.name, ())
    return joined


def without_shared(files: Sequence[Path]) -> list[Path]:
    """The files that are studies. One that another includes must have datasets and models."""
    shared, whole = set[str](), set[Path]()
    for file in files:
        with contextlib.suppress(Refused):
            joined = read_joined(file)
            shared.update(os.path.realpath(file.parent / name) for name in [*joined.sources][1:])
            if {"datasets", "models"} <= joined.tables.keys():
                whole.add(file)
    return [file for file in files if file in whole or os.path.realpath(file) not in shared]


def _check_include(tables: dict[str, Any]) -> None:
    names = tables.get("include", [])
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise Refused('must be an array of file names, such as ["common.toml"].', "include")


def _fill(joined: MergedStudy, tables: dict[str, Any], file: str) -> None:
    """Adds an included file's keys, where the files that were joined before it lack them."""

    def fill(into: dict[str, Any], added: dict[str, Any], prefix: str) -> None:
        for key, value in added.items():
            existing, place = into.get(key), prefix + key
            if key not in into:
                into[key], joined.origins[place] = value, (file, place)
            elif place in _ADDED_UP and isinstance(existing, list) and isinstance(value, list):
                for number, item in enumerate(value, 1):
                    existing.append(item)
                    joined.origins[f"{key}[{len(existing)}]"] = file, f"{key}[{number}]"
            elif isinstance(existing, dict) and isinstance(value, dict):
                defining = _DEFINING.get(prefix[:-1])
                if not prefix or (defining and existing.keys().isdisjoint(defining)):
                    fill(existing, value, f"{place}.")

    fill(joined.tables, tables, "")
