"""The standby process of `serve`: imports and warms up libraries until it is told to build."""

import gc
import inspect
import json
import os
import pkgutil
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder
from pathlib import Path

from pydantic import BaseModel

from evalreport.core.limits import memory_limit
from evalreport.execution.cores import thread_pools, warm_up_fits
from evalreport.execution.pool import Pool
from evalreport.execution.process import WarmUp
from evalreport.inputs.inputs import Inputs, import_libraries
from evalreport.report.charts.drawing import warm_up_drawing
from evalreport.results.base import Record
from evalreport.site.templating import TEMPLATES, our_environment
from evalreport.study.document import find_studies
from evalreport.study.schema.tables import TomlTable
from evalreport.usercode.code import SKLEARN_MODULES, Code
from evalreport.usercode.places import is_system
from evalreport.usercode.trace import Trace
from evalreport.usercode.versions import FIT_CODE, PAGES_CODE, RESULTS_CODE, own_hash

_MODULES = ("pandas", "scipy.stats", *SKLEARN_MODULES, "evalreport.compiler.setup")
# A build imports these only as it needs them.
_LATE = ("filelock", "platformdirs", "yaml", "evalreport.compiler.measure")
_PACKAGES = ("analysis", "data", "learners", "stats", "tasks", "topics")
# Only these are preloaded: users' code may configure others before import, as with Keras.
_LIBRARIES = ("catboost", "imblearn", "lightgbm", "xgboost")


def follow_server() -> Future[Path]:
    """Returns a future for the events file's path, which `serve` sends on stdin to start a build.

    When stdin closes, `serve` has exited. This process then kills itself, since terminal signals do
    not reach it.
    """
    order: Future[Path] = Future()
    # Users' code finds stdin empty. On Windows, a pending read of it would also block imports.
    pipe = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)

    def listen() -> None:
        with suppress(OSError), open(pipe, "rb", buffering=0) as lines:
            for line in lines:
                order.set_result(Path(json.loads(line)))
        if sys.platform != "win32":
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    return order


def stand_by(order: Future[Path], paths: Sequence[Path], pool: Pool) -> Path | None:
    """Warms up until `order` resolves, and returns the events file's path.

    Returns None if code that this process imported has changed, so a new process must build.
    """
    # A library may add to the path as it is imported.
    path = [*sys.path]
    loaded, stamped = _installation(path), set[str]()
    for warm_up in warm_ups(paths, pool, loaded.trace):
        # Errors are ignored here: the build will meet them again, and report them.
        with suppress(Exception):
            warm_up()
        # A module may be edited by hand, as in an editable install.
        imported = sys.modules.keys() - stamped
        for file in _files_of(imported):
            loaded.add_file(file)
        stamped |= imported
        if order.done():
            break
    events = order.result()
    folders = {str(study.absolute().parent) for study in find_studies(paths, [])}
    outdated = loaded.were_edited() or loaded.trace.changed() or _is_shadowed([*folders, *path])
    return None if outdated else events


def _installation(path: Sequence[str]) -> Inputs:
    """Tracks evalreport's own files, and the metadata that changes when a package is installed."""
    paths = [Path(__file__).parents[2] / "**/*.py", TEMPLATES]
    paths += [Path(folder, name) for folder in path for name in ("*-info/RECORD", "*.pth")]
    return Inputs(Code(Path.cwd()), paths=paths)


def _files_of(modules: Iterable[str]) -> Iterator[str]:
    for module in map(sys.modules.get, modules):
        file = inspect.getattr_static(module, "__file__", None)
        if isinstance(file, str):
            yield file


def _is_shadowed(path: Sequence[str]) -> bool:
    """Whether a module of the user's has the name of one that is already imported."""
    invalidate_caches()
    for _, name, _ in pkgutil.iter_modules([p for p in path if not is_system(os.path.join(p, ""))]):
        imported = getattr(sys.modules.get(name), "__spec__", None)
        if imported and imported.name == name:
            first_on_path = PathFinder.find_spec(name, path)
            if first_on_path and first_on_path.origin != imported.origin:
                return True
    return False


def warm_ups(paths: Sequence[Path], pool: Pool, trace: Trace) -> Iterator[WarmUp]:
    """Yields short warm-up steps, such as imports. The build can start after any of them.

    No step runs the user's code. Files that libraries read on import are added to `trace`.
    """
    studies = [Inputs.of_study(file) for file in find_studies(paths, [])]
    # As in a build, libraries are hashed before they are imported.
    yield from (partial(_hash_code, study) for study in studies)
    if not memory_limit():
        yield partial(pool.head_start, warm_up_drawing)
        yield partial(pool.relieve, warm_up_drawing) if len(pool.local) > 1 else warm_up_drawing
    yield from (partial(import_module, module) for module in _MODULES)
    yield from (warm_up_fits, _warm_up_estimators)
    yield partial(pool.head_start, warm_up_fits, _warm_up_estimators)
    yield from (partial(_import_whole, f"evalreport.{package}") for package in _PACKAGES)
    yield from (partial(_build_schemas, base) for base in (Record, TomlTable))
    yield from (partial(import_module, module) for module in _LATE)
    yield partial(own_hash, *PAGES_CODE)
    templates = our_environment()
    yield from (partial(templates.get_template, name) for name in templates.list_templates())
    used = {library for study in studies for library in study.imports.libraries}
    libraries = [library for library in _LIBRARIES if library in used]
    yield lambda: trace.add(import_libraries(libraries))
    if any(study.modules - {"sklearn"} for study in studies):
        yield partial(_start_workers, pool, libraries)
    yield thread_pools
    yield gc.freeze


def _hash_code(study: Inputs) -> None:
    for parts in (FIT_CODE, RESULTS_CODE):
        Inputs(study.code, study.modules).key(*parts)


def _warm_up_estimators() -> None:
    """Imports scikit-learn's estimators and fits one, since much is set up at the first fit."""
    from pandas import DataFrame
    from sklearn.preprocessing import StandardScaler

    for module in SKLEARN_MODULES:
        import_module(module)
    StandardScaler().fit_transform(DataFrame({"x": [0.0, 1.0]}))


def _import_whole(package: str) -> None:
    """Imports a package's modules, except the adapters of optional libraries."""
    for _, name, _ in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
        if not name.rpartition(".")[2].startswith(_LIBRARIES):
            import_module(name)


def _build_schemas(base: type[BaseModel]) -> None:
    for kind in base.__subclasses__():
        kind.model_rebuild()
        _build_schemas(kind)


def _start_workers(pool: Pool, libraries: Sequence[str]) -> None:
    """Starts up to two worker processes, since code from outside scikit-learn must run in one."""
    for core in pool.local[:2]:
        core.warm(warm_up_fits)
        core.warm(partial(import_libraries, libraries))
