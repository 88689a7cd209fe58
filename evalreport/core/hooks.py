"""Hooks: the points at which a topic adds to the results or the pages."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Literal, NamedTuple, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
# The modules that a topic may have. Each is imported only by the stage that needs it.
Role = Literal["measure", "checks", "section", "diff", "builds"]


@dataclass(frozen=True, eq=False)
class Hook(Generic[Arguments, Returned]):
    """An extension point, which a topic implements by a function in its module named `role`."""

    role: Role

    def answered_by(self, function: Callable[Arguments, Returned]) -> "Implementation":
        """Pairs this hook with its implementation, for the `PARTS` list of a topic's module."""
        return Implementation(self, function)


class Implementation(NamedTuple):
    """One topic's function for one hook."""

    hook: Hook[..., Any]
    function: Callable[..., Any]

    @property
    def role(self) -> Role:
        return self.hook.role
