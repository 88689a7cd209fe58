"""The versions of the code that a study's numbers depend on, found without importing it."""

import contextlib
import platform
import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path

from evalreport.core.hashing import digest
from evalreport.study.schema.models import ModelSpec
from evalreport.study.study import Study
from evalreport.usercode.code import Code, code_names
from evalreport.usercode.imports import Imports, code_files, follow_imports
from evalreport.usercode.isolation import places_of
from evalreport.usercode.places import is_installed

_ALWAYS = ("evalreport", "scikit-learn", "imbalanced-learn", "numpy", "scipy", "pandas")
_PACKAGE = Path(__file__).parent.parent


def _folders_except(*names: str) -> tuple[str, ...]:
    """Our packages but these. A new one then counts until someone shows that it need not."""
    return tuple(sorted({file.parent.name for file in _PACKAGE.glob("*/__init__.py")} - {*names}))


# The parts of our own code that can change a dataset's results, a fit, and a page.
_PRESENTING = ("cli", "commands", "site", "report")
RESULTS_CODE = _folders_except(*_PRESENTING)
FIT_CODE = _folders_except(
    *_PRESENTING, "compiler", "topics", "analysis", "publishing", "inference"
)
# import-linter holds pages to these.
PAGES_CODE = ("core", "results", "report", "topics", "site")
_THEIR_MODULES = {"sklearn", "imblearn", "numpy", "scipy", "pandas"}
# Scripts, bytecode, paths and the installer's notes.
_LOCAL = re.compile(r"\.\./|__editable__|.*\.(pyc|pth),|[^/]*\.dist-info/(?!METADATA,)")
_first_hashes: dict[str, str] = {}


@cache
def version(distribution: str) -> str | None:
    with contextlib.suppress(metadata.PackageNotFoundError):
        return metadata.version(distribution)
    return None


@cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


def _providers(modules: Iterable[str]) -> list[str]:
    others = set(modules) - _THEIR_MODULES
    return sorted({name for module in others for name in _distributions().get(module, [])})


def library_versions(study: Study) -> dict[str, str]:
    """The libraries that the study and its code import, for its provenance."""
    imports = follow_imports(Code(study.folder), code_names(study.spec.model_dump()))
    names = *_ALWAYS, *_providers(imports.libraries), *tuning_libraries(study.spec.models)
    return {name: found for name in names if (found := version(name))}


def tuning_libraries(models: Mapping[str, ModelSpec]) -> list[str]:
    """Those that the models' searches run on."""
    return sorted({name for m in models.values() if m.search for name in m.search.libraries})


@cache
def environment(modules: frozenset[str] = frozenset()) -> dict[str, str | None]:
    """The versions of all that a fit with these modules runs, down to what they require."""
    versions = {name: version(name) for name in _ALWAYS}
    pending = _providers(modules)
    while pending:
        if (name := re.sub(r"[_.]", "-", pending.pop().lower())) not in versions:
            versions[name] = version(name)
            needs = (metadata.requires(name) or []) if versions[name] else []
            pending += [re.split(r"[^\w.-]", need)[0] for need in needs if "extra" not in need]
    return dict(sorted((versions | {"python": platform.python_version()}).items()))


@cache
def own_hash(*parts: str) -> str:
    """A hash of these modules and packages of ours, which can change at one version."""
    return digest(
        [(hash_files(_PACKAGE, f"{p}.py"), hash_files(_PACKAGE / p, "**/*.py")) for p in parts]
    )


def hash_files(folder: Path, pattern: str) -> str:
    files = {file.relative_to(folder).as_posix(): file for file in folder.glob(pattern)}
    return digest([(name, digest(files[name].read_bytes())) for name in sorted(files)])


def code_key(code: Code, imports: Imports, *own: str) -> str | None:
    """A hash of users' code, its libraries and those parts of ours. None if some may be missing."""
    if not imports.complete or (installed := _installed(code, imports.libraries)) is None:
        return None
    return digest(imports.hash, environment(imports.libraries), installed, own_hash(*own))


@lru_cache(maxsize=1024)
def _installed(code: Code, libraries: frozenset[str]) -> str | None:
    """A hash of the libraries' files, which can change at one version.

    None if they have changed while this process ran, since it may still hold the old ones.
    """
    names = environment(libraries).keys() - {"evalreport", "python"}
    hashes = {name: digest(_record(code, name)) for name in names}
    for module in libraries | _THEIR_MODULES:
        places = [*map(Path, places_of(spec))] if (spec := code.locate(module)) else []
        listed = module in _THEIR_MODULES or any(_record(code, n) for n in _providers([module]))
        if not (listed and all(map(is_installed, places))):
            files = (file for place in places for file in code_files(place))
            hashes[f"{module}/"] = digest([digest(file.read_bytes()) for file in files])
    if any(_first_hashes.setdefault(name, found) != found for name, found in hashes.items()):
        return None
    return digest(sorted(hashes.items()))


@lru_cache(maxsize=1024)
def _record(code: Code, distribution: str) -> list[str]:
    """Each installed file with its hash, but for those that differ from place to place."""
    with contextlib.suppress(metadata.PackageNotFoundError):
        rows = (metadata.distribution(distribution).read_text("RECORD") or "").splitlines()
        return sorted(row for row in rows if not _LOCAL.match(row))
    return []


@lru_cache(maxsize=1024)
def library_source(code: Code, module: str) -> str:
    """A hash of an installed library's Python files, which other platforms mostly share."""
    return digest([row for n in _providers([module]) for row in _record(code, n) if ".py," in row])
