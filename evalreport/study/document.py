"""Finds study files and reads them as TOML."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import tomli

from evalreport.core import limits
from evalreport.core.errors import Problem, Refused
from evalreport.core.files import missing_file


def find_studies(paths: Iterable[Path], problems: list[Problem]) -> list[Path]:
    """The given files and the `*.toml` directly in the given folders, each once."""
    files: dict[Path, Path] = {}
    for path in paths:
        inside = [path]
        if path.is_dir():
            inside = sorted(
                file
                for file in path.glob("*.toml")
                if file.is_file() and file.name != "pyproject.toml" and file.name[0] != "."
            )
            if not inside:
                problems.append(Problem(str(path), "", "this folder holds no .toml study."))
        for file in inside:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def read_text(path: Path) -> str:
    """The text of a study file."""
    try:
        if path.stat().st_size > limits.STUDY_BYTES:
            raise Refused(
                f"is past the limit of {limits.STUDY_BYTES:,} bytes for a study file.",
                code="past-limit",
            )
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise missing_file(path) from None
    except UnicodeDecodeError:
        raise Refused(
            "is not UTF-8 text. Save it with the encoding UTF-8.", code="unreadable"
        ) from None
    except (OSError, ValueError) as error:
        raise Refused(f"cannot be read: {error}.", code="unreadable") from None


def parse(text: str) -> dict[str, Any]:
    """The tables of a study."""
    too_deep = Refused(f"is nested past the limit of {limits.NESTING} levels.", code="past-limit")
    try:
        tables = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise Refused(_syntax(error), f"line {error.lineno}") from None
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise Refused(f"is not valid TOML: {error}.") from None
    if _deeper_than(limits.NESTING, tables):
        raise too_deep
    _check_integers(tables, "")
    return tables


def _check_integers(value: Any, key: str) -> None:
    """Refuses integers past TOML's 64 bits. tomli reads them, and they overflow arrays."""
    if isinstance(value, dict):
        for name, item in value.items():
            _check_integers(item, f"{key}.{name}" if key else name)
    elif isinstance(value, list):
        for item in value:
            _check_integers(item, key)
    elif isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise Refused("is past the limit of 64 bits for a whole number.", key, "past-limit")


def _deeper_than(levels: int, value: Any) -> bool:
    if not isinstance(value, dict | list):
        return False
    inside = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_deeper_than(levels - 1, item) for item in inside)


def _syntax(error: tomli.TOMLDecodeError) -> str:
    """A TOML syntax error in words, with a hint for the common mistakes."""
    rest = error.doc[error.pos :]
    hint = ""
    if re.match(r"(None|none|null|NULL|nil)\b", rest):
        hint = ' TOML has no null: write "None", in quotes.'
    elif re.match(r"(True|False|TRUE|FALSE)\b", rest):
        hint = " Write true or false in lower case."
    elif rest[:1] in tuple("“”‘’"):
        hint = ' Use straight quotes ("), not curly ones.'
    elif rest[:1] == "(":
        hint = " Write a tuple as an array, in square brackets."
    elif error.msg == "Invalid value" and rest[:1].isalpha():
        hint = " Text needs quotes."
    elif "\\" in error.msg or "hex" in error.msg:
        hint = " Put a path or pattern with backslashes in single quotes."
    return f"{error.msg} at column {error.colno}.{hint}"
