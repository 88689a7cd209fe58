"""The versions of the code that a study's numbers depend on, found without importing it."""

import contextlib
import platform
import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from evalreport.core.hashing import digest
from evalreport.study.schema.models import ModelSpec
from evalreport.study.study import Study
from evalreport.usercode.code import Code, code_names
from evalreport.usercode.imports import Imports, code_files, follow_imports, module_places
from evalreport.usercode.places import is_installed

_ALWAYS = ("evalreport", "scikit-learn", "imbalanced-learn", "numpy", "scipy", "pandas")
_PACKAGE = Path(__file__).parent.parent


def _folders_except(*names: str) -> tuple[str, ...]:
    """evalreport's packages except these, so that a new package is hashed by default."""
    return tuple(sorted({file.parent.name for file in _PACKAGE.glob("*/__init__.py")} - {*names}))


# The parts of our own code that can change a dataset's results, a fit, and a page.
_PRESENTING = ("cli", "commands", "site", "report")
RESULTS_CODE = _folders_except(*_PRESENTING)
FIT_CODE = _folders_except(
    *_PRESENTING, "compiler", "topics", "analysis", "publishing", "inference"
)
# import-linter ensures that rendering imports only these packages.
PAGES_CODE = ("core", "results", "report", "topics", "site")
_ALWAYS_MODULES = {"sklearn", "imblearn", "numpy", "scipy", "pandas"}
# RECORD rows that differ by machine: scripts, bytecode, .pth files and installer metadata.
_LOCAL = re.compile(r"\.\./|__editable__|.*\.(pyc|pth),|[^/]*\.dist-info/(?!METADATA,)")
_first_hashes: dict[str, str] = {}


@cache
def version(distribution: str) -> str | None:
    """An installed distribution's version, or None if it is missing."""
    with contextlib.suppress(metadata.PackageNotFoundError):
        return metadata.version(distribution)
    return None


@cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


def _providers(modules: Iterable[str]) -> list[str]:
    """The distributions that install these top-level modules, ignoring `_ALWAYS_MODULES`."""
    others = set(modules) - _ALWAYS_MODULES
    return sorted({name for module in others for name in _distributions().get(module, [])})


def library_versions(study: Study) -> dict[str, str]:
    """The libraries that the study and its code import, for its provenance."""
    imports = follow_imports(Code(study.folder), code_names(study.spec.model_dump()))
    libraries = imports.libraries | study.libraries
    names = *_ALWAYS, *_providers(libraries), *tuning_libraries(study.spec.models)
    return {name: number for name in names if (number := version(name))}


def tuning_libraries(models: Mapping[str, ModelSpec]) -> list[str]:
    """The libraries that the models' searches run on."""
    return sorted({name for m in models.values() if m.search for name in m.search.libraries})


@cache
def environment(modules: frozenset[str] = frozenset()) -> dict[str, str | None]:
    """The versions of Python, the core libraries, and these modules with their requirements."""
    versions = {name: version(name) for name in _ALWAYS}
    pending = _providers(modules)
    while pending:
        if (name := re.sub(r"[_.]", "-", pending.pop().lower())) not in versions:
            versions[name] = version(name)
            needs = (metadata.requires(name) or []) if versions[name] else []
            required = (need for need in needs if not re.search(r"\bextra\s*==", need))
            pending += [re.split(r"[^\w.-]", need)[0] for need in required]
    return dict(sorted((versions | {"python": platform.python_version()}).items()))


def own_hash(*parts: str) -> str:
    """Hashes the source of these parts of evalreport, which can change without a new version."""
    return digest([*map(_hash_part, parts)])


@cache
def _hash_part(part: str) -> tuple[str, str]:
    return hash_files(_PACKAGE, f"{part}.py"), hash_files(_PACKAGE / part, "**/*.py")


def hash_files(folder: Path, pattern: str) -> str:
    """A hash of the names and contents of a folder's files that match a glob."""
    files = {file.relative_to(folder).as_posix(): file for file in folder.glob(pattern)}
    return digest([(name, digest(files[name].read_bytes())) for name in sorted(files)])


def code_key(code: Code, imports: Imports, *own_parts: str) -> str | None:
    """A cache key of user code, its libraries and parts of evalreport, or None if incomplete."""
    installed = _installed(code, imports.libraries) if imports.complete else None
    if installed is None:
        return None
    return digest(imports.hash, environment(imports.libraries), installed, own_hash(*own_parts))


@lru_cache(maxsize=1024)
def _installed(code: Code, libraries: frozenset[str]) -> str | None:
    """Hashes the libraries' files, which can change without a new version.

    Returns None if they changed while this process ran, since the old code may still be loaded.
    """
    names = environment(libraries).keys() - {"evalreport", "python"}
    hashes = {name: _record(code, name).hash for name in names}
    for module in libraries | _ALWAYS_MODULES:
        places = module_places(code, module)
        records = (_record(code, name) for name in _providers([module]))
        listed = module in _ALWAYS_MODULES or any(record.rows for record in records)
        if not (listed and all(map(is_installed, places))):
            files = (file for place in places for file in code_files(place))
            hashes[f"{module}/"] = digest([digest(file.read_bytes()) for file in files])
    if any(_first_hashes.setdefault(name, now) != now for name, now in hashes.items()):
        return None
    return digest(sorted(hashes.items()))


class _Record(NamedTuple):
    """The rows of a distribution's RECORD file, without machine-specific ones, and their hash."""

    rows: list[str]
    hash: str


@lru_cache(maxsize=1024)
def _record(code: Code, distribution: str) -> _Record:
    """A distribution's record. It is read again for each build's `code`, to see a reinstall."""
    with contextlib.suppress(metadata.PackageNotFoundError):
        return _parse_record(metadata.distribution(distribution).read_text("RECORD") or "")
    return _parse_record("")


@lru_cache(maxsize=256)
def _parse_record(text: str) -> _Record:
    rows = sorted(row for row in text.splitlines() if not _LOCAL.match(row))
    return _Record(rows, digest(rows))


@lru_cache(maxsize=1024)
def library_source(code: Code, module: str) -> str:
    """A hash of an installed library's Python files, which other platforms mostly share."""
    records = (_record(code, name) for name in _providers([module]))
    return digest([row for record in records for row in record.rows if ".py," in row])
