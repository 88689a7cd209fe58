"""The events that a build process sends to `serve`: its steps and outcome, as JSON lines."""

import json
import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import BinaryIO, Protocol

from evalreport.compiler.progress import Progress
from evalreport.usercode.trace import Read

Say = Callable[[str], None]


@dataclass(frozen=True)
class BuildStep:
    """A build's current activity. While it is fitting, `done` of `total` fits have finished."""

    text: str
    done: int = 0
    total: int = 0


@dataclass(frozen=True)
class Outcome:
    """How a build ended. If a model failed, both `published` and `error` are set.

    `reads` maps each input of the build to its stamp (a fingerprint of its state). `written` lists
    the paths that the user's code wrote.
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
        """Stops the build if it is still running, and waits until it has ended."""


Hear = Callable[[BuildStep], None]


class BuildStarter(Protocol):
    """Starts builds. Each build calls `hear` with every step that it reaches."""

    def start(self, hear: Hear) -> Build: ...

    def prepare(self) -> None:
        """Prepares for the next build. Called only while no build is running."""


WRITING = BuildStep("Writing the site")


class Relay(Progress):
    """Appends a build's progress to an events file, and forwards it to `shown`."""

    def __init__(self, shown: Progress, file: Path) -> None:
        self._shown, self._file = shown, file
        self._step(BuildStep("Reading studies and data"))

    def start(self, label: str, fits: int) -> None:
        self._shown.start(label, fits)
        self._label, self._fits, self._done = label, fits, 0
        self._count()

    def advance(self, fits: int) -> None:
        self._shown.advance(fits)
        self._done += fits
        self._count()

    def finish(self) -> None:
        self._shown.finish()

    def tally(self) -> None:
        super().tally()
        self._step(BuildStep("Drawing the pages"))

    def write(self) -> None:
        self._step(WRITING)

    def remark(self, text: str) -> None:
        self._shown.remark(text)

    def end(self, errors: Iterable[str], *, published: bool) -> None:
        """Sends the build's outcome, with all that it read and wrote."""
        reads, written = [], set()
        for inputs in self.inputs:
            seen = inputs.seen()
            for read, stamp in inputs.reads().items():
                # Restamp files that the build itself wrote, so that they do not trigger a rebuild.
                if seen.wrote(read):
                    written.add(read.path)
                reads.append((read, read.stamp() if read.path in written else stamp))
        self._send("outcome", published, "\n".join(errors), reads, sorted(written))

    def _count(self) -> None:
        if self._done < self._fits:
            self._step(BuildStep(f"Fitting {self._label}", self._done, self._fits))
        else:
            self._step(BuildStep(f"Scoring {self._label}"))

    def _step(self, step: BuildStep) -> None:
        self._send("step", *astuple(step))

    def _send(self, *event: object) -> None:
        with self._file.open("ab") as file:
            file.write(json.dumps(event).encode() + b"\n")


def read_events(file: BinaryIO) -> list[BuildStep | Outcome]:
    """The events since the last call. A line that is still being written is left for the next."""
    lines, _, unfinished = file.read().rpartition(b"\n")
    file.seek(file.tell() - len(unfinished))
    events: list[BuildStep | Outcome] = []
    for kind, *fields in map(json.loads, lines.splitlines()):
        if kind == "step":
            events.append(BuildStep(*fields))
        else:
            published, error, reads, written = fields
            stamps = {Read(*read): stamp for read, stamp in reads}
            events.append(Outcome(published, error, stamps, written))
    return events
