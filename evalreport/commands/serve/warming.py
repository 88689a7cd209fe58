"""The fixed costs of a build, which can be paid before it. None runs any code of the user's."""

import gc
import pkgutil
from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path

from pydantic import BaseModel

from evalreport.core.limits import memory_limit
from evalreport.execution.cores import warm_up_fits
from evalreport.execution.pool import Pool
from evalreport.execution.process import WarmUp
from evalreport.inputs.inputs import Inputs, import_libraries
from evalreport.report.charts.drawing import warm_up_drawing
from evalreport.results.base import Record
from evalreport.site.templating import our_environment
from evalreport.study.document import find_studies
from evalreport.study.schema.tables import TomlTable
from evalreport.usercode.code import SKLEARN_MODULES
from evalreport.usercode.trace import Trace
from evalreport.usercode.versions import FIT_CODE, RESULTS_CODE

_MODULES = ("pandas", "scipy.stats", *SKLEARN_MODULES, "evalreport.compiler.setup")
_PACKAGES = ("analysis", "data", "learners", "tasks", "topics")
# The user's code may set up any other library before importing it, as with Keras's backend.
_LIBRARIES = ("catboost", "imblearn", "lightgbm", "xgboost")


def warm_ups(paths: Sequence[Path], pool: Pool, trace: Trace) -> Iterator[WarmUp]:
    """Short steps, so that a build can begin after any. `trace` gains what libraries read."""
    studies = [Inputs.of_study(file) for file in find_studies(paths, [])]
    # As in a build, libraries are hashed before they are imported.
    yield from (partial(_hash_code, study) for study in studies)
    if not memory_limit():
        yield partial(pool.head_start, warm_up_drawing)
        yield warm_up_drawing
    yield from (partial(import_module, module) for module in _MODULES)
    yield warm_up_fits
    yield partial(pool.head_start, warm_up_fits)
    yield from (partial(_import_whole, f"evalreport.{package}") for package in _PACKAGES)
    yield from (partial(_build_schemas, base) for base in (Record, TomlTable))
    templates = our_environment()
    yield from (partial(templates.get_template, name) for name in templates.list_templates())
    used = {library for study in studies for library in study.imports.libraries}
    libraries = [library for library in _LIBRARIES if library in used]
    yield lambda: trace.add(import_libraries(libraries))
    if any(study.modules - {"sklearn"} for study in studies):
        yield partial(_start_workers, pool, libraries)
    yield gc.freeze


def _hash_code(study: Inputs) -> None:
    for parts in (FIT_CODE, RESULTS_CODE):
        Inputs(study.code, study.modules).key(*parts)


def _import_whole(package: str) -> None:
    """But for the adapters of other libraries, which are for those who use them."""
    for _, name, _ in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
        if not name.rpartition(".")[2].startswith(_LIBRARIES):
            import_module(name)


def _build_schemas(base: type[BaseModel]) -> None:
    for kind in base.__subclasses__():
        kind.model_rebuild()
        _build_schemas(kind)


def _start_workers(pool: Pool, libraries: Sequence[str]) -> None:
    """For code that is not scikit-learn's, which even the first core runs in a worker."""
    for core in pool.local[:2]:
        core.warm(warm_up_fits)
        core.warm(partial(import_libraries, libraries))
