"""Topics: the kinds of evidence beyond scores and verdicts, each in a folder of its own.

A topic has a `measure` and a `section`, and may have the other modules:

- `measure` turns test sets into its record of `results/`, by the hooks of `analysis/hooks.py`.
- `checks` has its findings.
- `section` turns its record into sections and sentences, by the hooks of `report/hooks.py`.
- `diff` says how its record changed between two builds.
- `builds` stands in for `measure`, if the record is made from stored builds and needs no rows.

All but `checks` end with `PARTS`, the list of their sections and of the hooks that they answer.
"""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, TypeVar

from evalreport.core.hooks import Arguments, Hook, Implementation, Returned, Role

# In the order in which they appear on pages and in the methods paragraph.
TOPICS = (
    "history",
    "graded",
    "folds",
    "runs",
    "forecast",
    "quantiles",
    "shift",
    "examples",
    "calibration",
    "operating",
    "slices",
    "explain",
    "learning",
    "search",
)
_Part = TypeVar("_Part")


@cache
def modules(role: Role) -> list[ModuleType]:
    """Imports the module named `role`, such as "measure", of every topic that has one."""
    return [import_module(f"{__name__}.{topic}.{role}") for topic in TOPICS if _has(topic, role)]


def _has(topic: str, role: Role) -> bool:
    """Whether a topic has this module or must have it, so that a misnamed one raises."""
    if role == "measure":
        return not _has(topic, "builds")
    return role == "section" or find_spec(f"{__name__}.{topic}.{role}") is not None


def parts(role: Role, kind: type[_Part]) -> list[_Part]:
    """All the topics' `PARTS` of one kind."""
    return [part for part in _all_parts(role) if isinstance(part, kind)]


@cache
def _all_parts(role: Role) -> list[object]:
    """Every topic's `PARTS` for a role. Raises for one of another role, which would never run."""
    for module in modules(role):
        for part in module.PARTS:
            if getattr(part, "role", None) != role:
                raise TypeError(
                    f"PARTS of {module.__name__} has {part!r}. Each part is HOOK.answered_by("
                    f"FUNCTION), for a hook of a {role} module, or else a section."
                )
    return [part for module in modules(role) for part in module.PARTS]


def ask(
    hook: Hook[Arguments, Returned], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> list[Returned]:
    """Calls each topic's implementation of a hook, and returns their results."""
    implementations = parts(hook.role, Implementation)
    return [part.function(*args, **kwargs) for part in implementations if part.hook is hook]


def gather(
    hook: Hook[Arguments, Iterable[Returned]], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> list[Returned]:
    """Calls a hook's implementations, and concatenates the blocks or sentences that they return."""
    return [item for answer in ask(hook, *args, **kwargs) for item in answer]


def fields(
    hook: Hook[Arguments, dict[str, Any]], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> dict[str, Any]:
    """Calls a hook's implementations, and merges the dictionaries of fields that they return."""
    return {name: value for answer in ask(hook, *args, **kwargs) for name, value in answer.items()}
