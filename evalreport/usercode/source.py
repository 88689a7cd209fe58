"""Static analysis of a module's source: its imports, and the files that its strings may name."""

import ast
import codecs
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from evalreport.usercode.places import is_system

# The placeholders that % and str.format fill.
_PLACEHOLDER = re.compile(r"(%[\d.]*[sdif]|\{[^{}]*\}|\*)+")
_QUOTED = re.compile(r"""['"]([^'"\n]+)['"]""")
_UNKNOWN_FOLDER = re.compile(r"[/\\]?(\*[/\\])+")
# A pattern is specific enough to follow if it has a folder or a suffix.
_SPECIFIC = re.compile(r"[^*]*\w[/\\].*|[^/\\]*\.[A-Za-z]\w*")
_PATH = re.compile(r"[^\x00-\x1f\ud800-\udfff]{1,255}")
_FILE_NAME = re.compile(r"[\w ./\\:~@+-]{1,250}\.[A-Za-z]\w*")
# A larger file is taken for data, not configuration.
_SETTINGS_BYTES = 2**16


class ModuleSource(NamedTuple):
    """A module's top-level `imports`, its `strings`, and the `fields` that its classes declare.

    In a string that is put together as the code runs, "*" stands for each unknown part.
    """

    imports: frozenset[str] = frozenset()
    strings: frozenset[str] = frozenset()
    fields: frozenset[str] = frozenset()
    changes_path: bool = False


@lru_cache(maxsize=1024)
def scan(source: bytes) -> ModuleSource:
    """Parses a module's source for its imports, strings and annotated names."""
    try:
        nodes = [*ast.walk(ast.parse(source))]
        strings = frozenset(map(_text, nodes)) - {"*"}
    except (SyntaxError, ValueError, RecursionError):
        # A file that does not parse cannot be imported either.
        return ModuleSource()
    declared = (node.target for node in nodes if isinstance(node, ast.AnnAssign))
    fields = frozenset(target.id for target in declared if isinstance(target, ast.Name))
    return ModuleSource(
        frozenset(_imported(nodes)), strings, fields, any(map(_changes_path, nodes))
    )


def named_places(strings: Iterable[str], folders: Iterable[Path]) -> set[str]:
    """The paths and patterns that strings may stand for, from these folders or the working one."""
    starts = {*map(os.path.abspath, folders)}
    places = set()
    for text in {part for whole in strings for part in (whole, *_QUOTED.findall(whole))}:
        name = _PLACEHOLDER.sub("*", text)
        from_folders = starts if os.getcwd() in starts else {*starts, ""}
        if unknown := _UNKNOWN_FOLDER.match(name):
            name, from_folders = (
                name[unknown.end() :],
                from_folders | {*map(os.path.dirname, starts)},
            )
        if _PATH.fullmatch(name) and ("*" not in name or _SPECIFIC.fullmatch(name)):
            name = os.path.expanduser(name) if name.startswith("~/") else name
            places |= {os.path.normpath(os.path.join(start, name)) for start in from_folders}
    return {place for place in places if not is_too_wide(place, starts)}


def settings_text(path: str) -> str:
    """A file's text if it is small and not binary, as a config file is. Otherwise ""."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with open(path, "rb") as file:
        content = file.read(_SETTINGS_BYTES + 1)
    if len(content) > _SETTINGS_BYTES or b"\0" in content:
        return ""
    return os.fsdecode(content.removeprefix(codecs.BOM_UTF8))


@lru_cache(maxsize=1024)
def mentioned_files(settings: str, stamp: str) -> list[str]:
    """The words of a config file that look like file names. `stamp` only keys the cache."""
    text = settings_text(settings).replace("\\\\", "\\")
    words = {*_QUOTED.findall(text), *re.split(r"""[\s"'=,;]+""", text)}
    return sorted(word for word in words if _FILE_NAME.fullmatch(word))


def is_too_wide(path: str, folders: Iterable[str] = ()) -> bool:
    """Whether a path is too broad to track: the system's, or a root such as the home folder."""
    whole = os.path.abspath(path)
    if is_system(whole) or whole.startswith("/dev/"):
        return True
    if not os.path.isdir(whole):
        return False
    around = (*folders, *sys.path, os.curdir, os.path.expanduser("~"), tempfile.gettempdir())
    inside = os.path.join(whole, "")
    return any(os.path.join(os.path.abspath(folder), "").startswith(inside) for folder in around)


def _text(node: ast.AST) -> str:
    """The string that an expression gives, with "*" for each part that is not a literal."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(map(_text, parts))
        case ast.BinOp(left, ast.Add(), right):
            return _text(left) + _text(right)
    return "*"


def _imported(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def _changes_path(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(ast.Name("sys"), "path"):
            return True
        case ast.ImportFrom("sys", names):
            return any(alias.name == "path" for alias in names)
        case ast.Name(name) | ast.Attribute(_, name) | ast.alias(name):
            return name == "addsitedir"
    return False
