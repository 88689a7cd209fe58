"""Finds a study's classes and functions by name."""

import importlib.util
import pkgutil
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache, lru_cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from evalreport.core.errors import Refused, blaming, describe_error, unknown
from evalreport.usercode.isolation import Isolation, StudyPath
from evalreport.usercode.places import MAIN, places_of
from evalreport.usercode.remembered import add_remembered
from evalreport.usercode.trace import Trace
from evalreport.usercode.tracing import tracing

if TYPE_CHECKING:
    from evalreport.usercode.objects import InMemory

# Searched in this order, the commonest first, so that a name costs few imports.
_SKLEARN = """
    preprocessing tree linear_model svm neighbors dummy decomposition ensemble naive_bayes
    discriminant_analysis feature_selection impute neural_network calibration compose pipeline
    feature_extraction feature_extraction.text gaussian_process kernel_approximation kernel_ridge
    cluster cross_decomposition isotonic manifold mixture model_selection multiclass multioutput
    random_projection semi_supervised covariance metrics datasets
"""
_IMBLEARN = "over_sampling under_sampling combine ensemble base"
SKLEARN_MODULES = [f"sklearn.{module}" for module in _SKLEARN.split()]
_MODULES = [*SKLEARN_MODULES, *(f"imblearn.{module}" for module in _IMBLEARN.split())]
# These exist only once their module of sklearn.experimental has been imported.
_EXPERIMENTAL = {
    "IterativeImputer": "iterative_imputer",
    "HalvingGridSearchCV": "halving_search_cv",
    "HalvingRandomSearchCV": "halving_search_cv",
}
_IMBLEARN_REMEDY = (
    "Most likely imbalanced-learn does not support this version of scikit-learn yet. Run "
    "`pip install --upgrade imbalanced-learn` or, if that does not help, install an earlier "
    "scikit-learn."
)
# No class of imbalanced-learn has a name this like one of scikit-learn's.
_SLIP_SIMILARITY = 0.9
_CODE_KEYS = ("estimator", "forecaster", "function", "factory", "loader")
_entered: list[str] = []
_isolations: dict[str, Isolation] = {}
_traces: dict[str, Trace] = {}


@dataclass(frozen=True)
class Composed:
    """A study that Python has made: its `text`, and the `objects` that names in it stand for."""

    name: str
    text: str
    objects: Mapping[str, "InMemory"]


@dataclass(frozen=True)
class Code:
    """A study's own code: the modules in its `folder`.

    Each build has a new `token`, so edited files are read again. On a Dask worker, `others` has the
    folders of the modules that came from elsewhere. Each model has a copy, with the `version` and
    the strings of `arguments` that the study gives that model. `objects` are those that the study
    has from its caller's memory, by the names that stand for them.
    """

    folder: Path
    others: tuple[Path, ...] = ()
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    version: str | None = field(default=None, compare=False)
    arguments: frozenset[str] = field(default=frozenset(), compare=False)
    # A worker needs the folders that the code added to the path in the build's own process.
    path: StudyPath = field(default_factory=StudyPath, compare=False)
    objects: Mapping[str, "InMemory"] = field(default_factory=dict, compare=False)

    def objects_of(self, names: Iterable[str]) -> list["InMemory"]:
        return [self.objects[name] for name in names if name in self.objects]

    def modules_of(self, names: Iterable[str]) -> frozenset[str]:
        """The top-level modules that these classes, functions and objects come from."""
        names = [*names]
        return top_levels(names).union(*(held.libraries for held in self.objects_of(names)))

    def is_estimator(self, name: str | None) -> bool:
        """Whether a name stands for an estimator that is already made, and not for a class."""
        return any(held.kind == "estimator" for held in self.objects_of([name or ""]))

    def is_scikit_learns(self, name: str) -> bool:
        """Whether a name stands for no code but scikit-learn's."""
        held = self.objects.get(name)
        return held.is_scikit_learns if held else is_scikit_learns(name)

    @property
    def trace(self) -> Trace:
        """The trace of the study's code in this process, outside any block of `traced`."""
        return _traces.setdefault(self.token, Trace())

    @contextmanager
    def on_path(self) -> Iterator[None]:
        """Lets the block import these modules, and no other study's."""
        if _entered[-1:] == [self.token]:
            yield
            return
        _look_afresh(self.token)
        if self.token not in _isolations:
            _isolations[self.token] = Isolation((self.folder, *self.others), self.path)
        isolation = _isolations[self.token]
        isolation.path.extend(self.path.before, self.path.after)
        _entered.append(self.token)
        try:
            with isolation.in_use(), tracing(self.trace):
                yield
        finally:
            _entered.pop()

    @contextmanager
    def traced(
        self, trace: Trace, names: Iterable[str], unowned: Trace | None = None
    ) -> Iterator[None]:
        """Adds to a trace what the block uses, and all that these names' modules read before."""
        trace.modules |= self.modules_of(names)
        with self.on_path():
            try:
                with tracing(trace, unowned):
                    yield
            finally:
                add_remembered(trace)

    def locate(self, module: str) -> ModuleSpec | None:
        """Where a top-level module would be imported from. Nothing is run."""
        _look_afresh(self.token)
        if PathFinder.find_spec(module, [str(self.folder)]):
            # A mere folder is a package only if nothing later on the path has its name.
            first = PathFinder.find_spec(module, [str(self.folder), *sys.path])
            if first and any(Path(place).parent == self.folder for place in places_of(first)):
                return first
        return importlib.util.find_spec(module)

    def stay_imported(self) -> None:
        """Leaves the modules imported, for a caller that will use objects made of them."""
        if self.token in _isolations:
            _isolations[self.token].stay_imported()

    def find(self, name: str, kind: str = "estimator") -> Any:
        """The object of that name: a dotted one, or one of scikit-learn or imbalanced-learn."""
        with self.on_path(), blaming(f'looking for "{name}" raised'):
            return self.objects[name].value if name in self.objects else _find(name, kind)

    def find_class(self, name: str, methods: Iterable[str] = ("fit",)) -> type:
        """A class with one of these methods. Anything else is refused, and is never called."""
        kind = self.find(name)
        if not isinstance(kind, type) or not any(
            callable(getattr(kind, method, None)) for method in methods
        ):
            raise Refused(f'"{name}" is not a class with a fit method, so it is no estimator.')
        return kind

    def find_function(self, name: str) -> Callable[..., Any]:
        function: Callable[..., Any] = self.find(name, "function")
        if not callable(function):
            raise Refused(f'"{name}" is not a function.')
        return function


@lru_cache(maxsize=1024)
def _look_afresh(token: str) -> None:
    """Clears Python's import caches once in a build, so that new files are found."""
    importlib.invalidate_caches()


def top_levels(names: Iterable[str]) -> frozenset[str]:
    """The modules and packages in which dotted names begin."""
    return frozenset(name.partition(".")[0] for name in names if "." in name) - {MAIN}


def from_main(names: Iterable[str]) -> dict[str, "InMemory"]:
    """The objects of these names that the running script or notebook has defined."""
    objects = {}
    for name in (name for name in names if name.startswith(f"{MAIN}.")):
        from evalreport.usercode.objects import hold

        # Looking for it again reports why it is missing.
        with suppress(AttributeError, ImportError, ValueError, Refused):
            objects[name] = hold(pkgutil.resolve_name(name))
    return objects


def code_names(value: Any) -> Iterator[str]:
    """Every name of a class or function in part of a study, at any depth."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            if key in _CODE_KEYS and isinstance(item, str):
                yield item
            yield from code_names(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from code_names(item)


def argument_strings(value: Any, *, is_argument: bool = False) -> Iterator[str]:
    """Every string that part of a study passes to code, at any depth."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            passed = is_argument or key in ("params", "grid", "random")
            yield from argument_strings(item, is_argument=passed)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from argument_strings(item, is_argument=is_argument)
    elif is_argument and isinstance(value, str):
        yield value


@cache
def is_scikit_learns(name: str) -> bool:
    """Whether a bare or dotted name is that of a class or function of scikit-learn."""
    if not (name.isidentifier() or name.startswith("sklearn.")):
        return False
    with suppress(Refused):
        return str(getattr(_find(name), "__module__", "")).startswith("sklearn.")
    return False


def _find(name: str, kind: str = "estimator") -> Any:
    if "." not in name:
        return _bundled(name, kind)
    module, _, attribute = name.rpartition(".")
    if module.partition(".")[0] == MAIN:
        raise Refused(
            f'"{name}" is not defined in the script or notebook that runs the study. For the '
            "command line, move it to a module beside the study, and name that."
        )
    if name.startswith("imblearn."):
        _import_bundled("imblearn")
    try:
        parent = pkgutil.resolve_name(module)
    except ModuleNotFoundError as error:
        beside = [sibling.name for sibling in pkgutil.iter_modules(sys.path[:1])]
        raise unknown(
            f'"{name}" needs the module "{error.name}", which is neither installed nor beside the '
            "study.",
            error.name or "",
            [*beside, "sklearn", "imblearn"],
            listed=0,
        ) from None
    except (Exception, SystemExit) as error:
        message = f'importing "{module}" raised {describe_error(error)}'
        raise Refused(message, code="user-code") from None
    if not hasattr(parent, attribute):
        public = [known for known in dir(parent) if not known.startswith("_")]
        raise unknown(f'"{module}" has no "{attribute}".', attribute, public)
    return getattr(parent, attribute)


def _import_bundled(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except Exception as error:
        remedy = f". {_IMBLEARN_REMEDY}" if module.startswith("imblearn") else ""
        message = f'importing "{module}" raised {describe_error(error)}{remedy}'
        raise Refused(message, code="user-code") from None


@cache
def _bundled(name: str, kind: str) -> Any:
    """The class or function of scikit-learn or imbalanced-learn that has this bare name."""
    if name in _EXPERIMENTAL:
        _import_bundled(f"sklearn.experimental.enable_{_EXPERIMENTAL[name]}")
    known = list(_EXPERIMENTAL)
    imblearn_failure = None
    for path in _MODULES:
        try:
            module = _import_bundled(path)
        except Refused as failure:
            if not path.startswith("imblearn"):
                raise
            imblearn_failure = failure
            break
        public = getattr(module, "__all__", None) or [
            other
            for other, value in vars(module).items()
            if getattr(value, "__module__", None) == module.__name__ and other[0] != "_"
        ]
        if name in public and hasattr(module, name):
            return getattr(module, name)
        known += public
    known = [other for other in known if other[0].isupper() == (kind == "estimator")]
    # imbalanced-learn lags behind scikit-learn. A slip in a name of the latter need not tell of it.
    if imblearn_failure and not get_close_matches(name, known, cutoff=_SLIP_SIMILARITY):
        refusal = unknown(f'scikit-learn has no {kind} "{name}".', name, known)
        message = f"{refusal} imbalanced-learn could not be searched: {imblearn_failure}"
        raise replace(refusal, message=message, code=imblearn_failure.code)
    refusal = unknown(f'scikit-learn and imbalanced-learn have no {kind} "{name}".', name, known)
    raise replace(refusal, message=f"{refusal} For another package, give the dotted name.")
