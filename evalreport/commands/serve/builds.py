"""All that `serve` knows of a build: how to start one, hear its progress, and stop it."""

import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from evalreport.usercode.trace import Read

Say = Callable[[str], None]


@dataclass(frozen=True)
class BuildStep:
    """What a build is doing. Where that can be counted, `done` of `total` fits are settled."""

    text: str
    done: int = 0
    total: int = 0


@dataclass(frozen=True)
class Outcome:
    """How a build ended. One whose model failed has `published` the site, and has an `error` too.

    `reads` has what users' code read, with the stamp of each, and `written` the paths it wrote.
    """

    published: bool
    error: str = ""
    reads: Mapping[Read, str] = field(default_factory=dict)
    written: Collection[str] = ()


class Build(Protocol):
    """A build that has been started. Its `outcome` is known once it has `ended`."""

    ended: threading.Event
    outcome: Outcome

    def stop(self) -> None:
        """Returns once nothing of the build is running. It may have ended already."""


Hear = Callable[[BuildStep], None]


class BuildStarter(Protocol):
    """Starts builds, which report each step to `hear`."""

    def start(self, hear: Hear) -> Build: ...

    def prepare(self) -> None:
        """Gets the next build ready. Called while none is running."""
