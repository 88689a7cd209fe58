"""The events that a build process sends to `serve`: steps, pages and outcome, as JSON lines."""

import json
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from evalreport.compiler.audience import Audience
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
class EarlyPage:
    """An open page's new text, sent before the site is written. `reads` is as in `Outcome`."""

    path: str
    text: str
    reads: Mapping[Read, str] = field(default_factory=dict)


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


Hear = Callable[[BuildStep | EarlyPage], None]


class BuildStarter(Protocol):
    """Starts builds. Each build calls `hear` with its steps, and with each of `open_pages`."""

    def start(self, hear: Hear, open_pages: Sequence[str]) -> Build: ...

    def prepare(self) -> None:
        """Prepares for the next build. Called only while no build is running."""


WRITING = BuildStep("Writing the site")


def open_pages_file(events: Path) -> Path:
    """The file in which `serve` lists the open pages for a build, as JSON."""
    return events.with_name(f"{events.name}.open")


class Relay(Audience):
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

    def open_pages(self) -> Sequence[str]:
        file = open_pages_file(self._file)
        return list(json.loads(file.read_bytes())) if file.exists() else []

    def show(self, path: str, text: str) -> None:
        self._send("page", path, text, self._reads_and_writes()[0])

    def write(self) -> None:
        self._step(WRITING)

    def remark(self, text: str) -> None:
        self._shown.remark(text)

    def end(self, errors: Iterable[str], *, published: bool) -> None:
        """Sends the build's outcome, with all that it read and wrote."""
        self._send("outcome", published, "\n".join(errors), *self._reads_and_writes())

    def _reads_and_writes(self) -> tuple[list[tuple[Read, str]], list[str]]:
        reads, written = [], set()
        for inputs in self.inputs:
            seen = inputs.seen()
            for read, stamp in inputs.reads().items():
                # Restamp files that the build itself wrote, so that they do not trigger a rebuild.
                if seen.wrote(read):
                    written.add(read.path)
                reads.append((read, read.stamp() if read.path in written else stamp))
        return reads, sorted(written)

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


def read_events(file: BinaryIO) -> list[BuildStep | EarlyPage | Outcome]:
    """The events since the last call. A line that is still being written is left for the next."""
    lines, _, unfinished = file.read().rpartition(b"\n")
    file.seek(file.tell() - len(unfinished))
    events: list[BuildStep | EarlyPage | Outcome] = []
    for kind, *fields in map(json.loads, lines.splitlines()):
        if kind == "step":
            events.append(BuildStep(*fields))
        elif kind == "page":
            path, text, reads = fields
            events.append(EarlyPage(path, text, _stamps(reads)))
        else:
            published, error, reads, written = fields
            events.append(Outcome(published, error, _stamps(reads), written))
    return events


def _stamps(reads: Iterable[Any]) -> dict[Read, str]:
    return {Read(*read): stamp for read, stamp in reads}
