"""Objects in the caller's memory that a study uses: estimators, functions and tables.

A worker cannot import a lambda or a notebook's class, and the file of an imported module may have
changed since. So the user's own code travels by value, and the cache hashes what travels.
"""

import copy
import dis
import hashlib
import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, Literal

import cloudpickle

from evalreport.core import internals
from evalreport.core.errors import Refused, blaming, describe_error
from evalreport.core.hashing import hash_cells
from evalreport.usercode.places import MAIN, is_users_source, top_level

Kind = Literal["estimator", "table", "value"]
_WITH_SCIKIT_LEARN = {"sklearn", "numpy", "scipy", "pandas"}
# With these, code reaches variables that it does not name, and that no pickle of it holds.
_REACHING = {"globals", "eval", "exec", "get_ipython"}
# A longer string names no file or variable, and more strings are data.
_LONGEST_NAME, _MOST_NAMES = 300, 2_000


@dataclass(frozen=True, eq=False)
class InMemory:
    """An object as it was when the study took it. An estimator is an unfitted copy.

    `content` is its pickle. Without one, `obstacle` says why: it is then used only in the caller's
    process, and has no `hash` for the cache. A table is hashed, and travels as a dataset's columns.
    """

    kind: Kind
    label: str
    given: Any = field(default=None, repr=False)
    content: bytes | None = field(default=None, repr=False)
    hash: str | None = None
    obstacle: str | None = None
    # The installed packages that it needs.
    libraries: frozenset[str] = frozenset()
    # The strings and names in the user's own code, of which any may name a file or a variable.
    strings: frozenset[str] = frozenset()
    has_own_code: bool = False
    # The class of an estimator in it that has learnt a target, and that no copy forgets.
    prefitted: str | None = None

    @property
    def value(self) -> Any:
        # Unpickling in the caller's process would replace the methods of the caller's classes.
        if self.given is not None:
            return self.given
        if self.content is None:
            raise Refused(f"{self.label} cannot be sent to another process.")
        return _unpickled(self.content)

    @property
    def is_scikit_learns(self) -> bool:
        return not self.has_own_code and self.libraries <= _WITH_SCIKIT_LEARN

    def has_changed(self) -> bool:
        """Whether a variable or function that its code uses is no longer what it was."""
        return self.has_own_code and bool(self.hash) and _survey(self.given).hash != self.hash

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"given": None}


@lru_cache(maxsize=64)
def _unpickled(content: bytes) -> Any:
    return pickle.loads(content)


def hold(value: Any) -> InMemory:
    """Takes an estimator, function, class or parameter as it is now."""
    is_estimator = hasattr(value, "fit") and not isinstance(value, type)
    label = str(getattr(value, "__name__", type(value).__name__)).strip("<>").replace(".", "_")
    if is_estimator:
        from sklearn.base import clone

        # Some cannot be cloned, as CatBoost's with a list. If fitted, they are `prefitted`.
        with suppress(Exception):
            value = clone(value, safe=False)
        # Even the clone of a FrozenEstimator is the caller's own object.
        with blaming(f"each fit needs a copy of {label}, and copying it raised"):
            value = copy.deepcopy(value)
        _keep_output_setting(value)
    return replace(_survey(value), kind="estimator" if is_estimator else "value", label=label)


def _keep_output_setting(estimator: Any) -> None:
    """Has transformers give frames if the caller's settings do, since those hold for one thread."""
    from sklearn import get_config

    container = get_config()["transform_output"]
    if container != "default" and hasattr(estimator, "get_params"):
        for inner in (estimator, *estimator.get_params().values()):
            if not isinstance(inner, type):
                internals.default_output(inner, container)


def _survey(value: Any) -> InMemory:
    try:
        with ExitStack() as by_value:
            # The first pass finds the user's modules, and lets Python fill its caches in classes.
            _Surveyor(by_value).dump(value)
            content = cloudpickle.dumps(value)
            surveyor = _Surveyor(by_value)
            surveyor.dump(value)
    except Exception as error:
        is_ours = isinstance(error, Refused)
        obstacle = str(error) if is_ours else f"pickling it raised {describe_error(error)}"
        return InMemory("value", "", value, obstacle=obstacle, has_own_code=True)
    strings = [*surveyor.strings][:_MOST_NAMES] if surveyor.has_own_code else []
    return InMemory(
        "value",
        "",
        value,
        content,
        hashlib.sha256(surveyor.file.getbuffer()).hexdigest(),
        libraries=frozenset(surveyor.libraries - {*sys.stdlib_module_names, "cloudpickle"}),
        strings=frozenset(strings),
        has_own_code=surveyor.has_own_code,
        prefitted=surveyor.prefitted,
    )


def has_learnt_a_target(value: Any) -> bool:
    """Whether an object is a fitted estimator that predicts, or that needed the target."""
    kind = type(value)
    # CatBoost has the attribute from the start, as 0.
    if not hasattr(kind, "fit") or not getattr(value, "n_features_in_", None):
        return False
    from sklearn.utils import get_tags

    with suppress(AttributeError):
        return bool(get_tags(value).target_tags.required)
    return hasattr(kind, "predict")


def is_users_own(module: object) -> bool:
    """Whether the module of this name is a script, a notebook, or source that is not installed."""
    imported = sys.modules.get(module) if isinstance(module, str) else None
    file = getattr(imported, "__file__", None) or ""
    return module == MAIN or (imported is not None and is_users_source(str(module), file))


class _Surveyor(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles an object without what differs between runs, and notes the code that it holds.

    It has cloudpickle take the user's modules by value, until `by_value` closes.
    """

    def __init__(self, by_value: ExitStack) -> None:
        self.file, self._by_value = io.BytesIO(), by_value
        super().__init__(self.file)
        self.libraries: set[str] = set()
        self.strings: dict[str, None] = {}
        self.has_own_code = False
        self.prefitted: str | None = None

    def persistent_id(self, value: Any) -> Any:
        """What to pickle in place of a value, or None for the value itself."""
        kind = type(value)
        if kind is str:
            if len(value) <= _LONGEST_NAME:
                self.strings[value] = None
            # As new bytes, since a pickle shows whether two equal strings are one object.
            return b"" if internals.is_class_token(value) else value.encode(errors="surrogatepass")
        if kind is CodeType:
            return self._code(value)
        if kind in (set, frozenset) and all(type(item) in (str, int, bytes) for item in value):
            return [kind.__name__, *sorted(value, key=repr)]
        if has_learnt_a_target(value):
            self.prefitted = self.prefitted or kind.__name__
        if isinstance(value, ModuleType):
            self._note(value.__name__, is_module=True)
        elif isinstance(value, type | FunctionType):
            self._note(value.__module__)
        elif callable(value) and "__qualname__" in getattr(value, "__dict__", ()):
            self._check_wrapper(value)
        elif callable(value):
            self._note(getattr(value, "__module__", None) or kind.__module__)
        return None

    def _note(self, module: str | None, *, is_module: bool = False) -> None:
        if module == MAIN and is_module:
            raise Refused(f"it uses the whole of {MAIN}")
        if not is_users_own(module):
            self.libraries.update([top_level(module)] if module in sys.modules else [])
            return
        self.has_own_code = True
        if module != MAIN and module not in cloudpickle.list_registry_pickle_by_value():
            imported = sys.modules[str(module)]
            cloudpickle.register_pickle_by_value(imported)
            self._by_value.callback(cloudpickle.unregister_pickle_by_value, imported)

    def _check_wrapper(self, wrapper: Any) -> None:
        """Refuses a decorated function that is pickled by its name, as with `functools.cache`."""
        module = getattr(wrapper, "__module__", None)
        if is_users_own(module) and isinstance(wrapper.__reduce_ex__(pickle.DEFAULT_PROTOCOL), str):
            raise Refused(f"{wrapper.__qualname__} is decorated, and keeps a state of its own")
        self._note(module)

    def _code(self, code: CodeType) -> list[object]:
        """A function's code without its file and lines, which change with each run of a cell."""
        self.has_own_code = True
        for name in _unnamed_reach(code):
            raise Refused(f"{code.co_name} uses {name}, and so may read any variable")
        counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
        names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
        return [code.co_code, code.co_exceptiontable, code.co_consts, counts, names]


def _unnamed_reach(code: CodeType) -> Iterator[str]:
    """Each way in which code may reach the caller's variables other than by their names."""
    loaded = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    yield from loaded & _REACHING
    texts = [text for text in code.co_consts if isinstance(text, str)]
    if MAIN in (*code.co_names, *texts):
        yield MAIN
    if {"query", "eval"} & {*code.co_names} and any("@" in text for text in texts):
        yield "pandas' @"


def level_names(index: Any) -> list[Any]:
    """The names of an index's levels, or None for each that has none. Times always have one."""
    return ["index"] if index.names == [None] and holds_times(index) else [*index.names]


def holds_times(index: Any) -> bool:
    return type(index).__name__ in ("DatetimeIndex", "PeriodIndex")


def hold_table(frame: Any) -> InMemory:
    """Takes a pandas or Polars frame as it is now."""
    is_pandas = hasattr(frame, "iloc")
    frame = frame.copy() if is_pandas else frame.clone()
    held = InMemory("table", "table", frame)
    cells = frame if is_pandas else frame.to_pandas()
    for _, column in cells.items():
        kinds = {*map(type, column.to_numpy())} if column.dtype == object else set()
        if column.dtype == "category":
            kinds = {*map(type, column.cat.categories)}
        for kind in (kind for kind in kinds if is_users_own(kind.__module__)):
            return replace(held, obstacle=f"its cells hold your own class {kind.__name__}")
    with suppress(Exception):
        return replace(held, hash=hash_cells(cells, None if is_pandas else repr(frame.schema)))
    return replace(held, obstacle="its cells cannot be pickled")
