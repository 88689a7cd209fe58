"""Hooks: the points at which a topic adds to the results or the pages."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Literal, NamedTuple, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
# The modules that a topic may have. Each is imported only by the stage that needs it.
Role = Literal["measure", "checks", "section", "diff"]


@dataclass(frozen=True, eq=False)
class Hook(Generic[Arguments, Returned]):
    """A question that every topic may answer, by a function in its module of this `role`."""

    role: Role

    def answered_by(self, function: Callable[Arguments, Returned]) -> "Implementation":
        """An entry for the `PARTS` of a topic's module."""
        return Implementation(self, function)


class Implementation(NamedTuple):
    """One topic's function for one hook."""

    hook: Hook[..., Any]
    function: Callable[..., Any]

    @property
    def role(self) -> Role:
        return self.hook.role
