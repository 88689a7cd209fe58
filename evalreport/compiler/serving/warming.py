"""The fixed costs of a build, which can be paid before it. None runs any code of the user's."""

import gc
import pkgutil
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path

from evalreport.execution.cores import warm_up_fits
from evalreport.execution.memory import memory_limit
from evalreport.execution.pool import Pool
from evalreport.execution.process import WarmUp
from evalreport.report.charts.drawing import warm_up_drawing
from evalreport.report.site.templating import our_environment
from evalreport.results.base import Record
from evalreport.study.document import find_studies
from evalreport.study.problems import Problems
from evalreport.study.study import read_study
from evalreport.usercode.code import SKLEARN_MODULES, Code, code_names, top_levels
from evalreport.usercode.imports import follow_imports
from evalreport.usercode.trace import Trace
from evalreport.usercode.tracing import tracing
from evalreport.usercode.versions import FIT_CODE, RESULTS_CODE, code_key

_OURS = ("analysis", "checks", "data", "learners", "tasks", "tuning")
# Any other library may be set up by the user's code before it is imported, as Keras is.
_LIBRARIES = {"catboost", "imblearn", "lightgbm", "xgboost"}


def warm_ups(paths: Sequence[Path], pool: Pool, trace: Trace) -> Iterator[WarmUp]:
    """Short steps, so that a build can begin after any. `trace` gains what libraries read."""
    if not memory_limit():
        yield partial(pool.head_start, warm_up_drawing)
        yield warm_up_drawing
    for module in ("evalreport.compiler.setup", "evalreport.execution.worker", *SKLEARN_MODULES):
        yield partial(import_module, module)
    for package in _OURS:
        yield partial(_import_whole, f"evalreport.{package}")
    yield partial(_build_schemas, Record)
    for template in our_environment().list_templates():
        yield partial(our_environment().get_template, template)
    yield partial(pool.head_start, warm_up_fits)
    for file in find_studies(paths, []):
        yield partial(_warm_up_study, file, pool, trace)
    yield gc.freeze


def _import_whole(package: str) -> None:
    """But for the adapters of other libraries, which would import those."""
    for _, name, _ in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
        if not name.rpartition(".")[2].startswith(tuple(_LIBRARIES)):
            import_module(name)


def _build_schemas(base: type[Record]) -> None:
    for kind in base.__subclasses__():
        kind.model_rebuild()
        _build_schemas(kind)


def _warm_up_study(file: Path, pool: Pool, trace: Trace) -> None:
    if (study := read_study(file, Problems(str(file), []))) is None:
        return
    code, names = Code(study.folder), [*code_names(study.spec.model_dump())]
    imports = follow_imports(code, names)
    for parts in (FIT_CODE, RESULTS_CODE):
        code_key(code, imports, *parts)
    libraries = sorted(imports.libraries & _LIBRARIES)
    trace.add(_import_traced(libraries))
    if top_levels(names) - {"sklearn"}:
        # Even the first core runs such code in a worker.
        for core in pool.local[:2]:
            core.warm(warm_up_fits)
            core.warm(partial(_import_traced, libraries))


def _import_traced(libraries: Iterable[str]) -> Trace:
    """As in a build, what a library reads as it is imported counts for the fits that use it."""
    with tracing(trace := Trace()):
        for library in libraries:
            import_module(library)
    return trace
