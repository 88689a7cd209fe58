"""Which files a build reads, and waiting for one of them to change."""

import contextlib
import os
import threading
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import watchfiles

from evalreport.commands.serve.events import Outcome
from evalreport.inputs.inputs import Inputs, Stamps
from evalreport.study.document import find_studies
from evalreport.study.includes import without_shared
from evalreport.usercode.trace import FILE, Read, files_below


@dataclass(frozen=True)
class Snapshot:
    """The state of the studies' `inputs`.

    `listed` has the files that studies and templates name, and `reads` what their code may read.
    """

    inputs: Sequence[Inputs]
    listed: Stamps
    reads: Stamps

    def changed(self, other: Self) -> list[Path]:
        different = (self.listed.items() ^ other.listed.items()) | (
            self.reads.items() ^ other.reads.items()
        )
        return sorted({Path(read.path).absolute() for read, _ in different})


@dataclass(frozen=True)
class Watcher:
    """Watches the studies at `paths`, all that they read, the templates and the site."""

    paths: Sequence[Path]
    output: Path
    templates: Path | None
    _changed_by_last_build: set[Read] = field(default_factory=set)
    # The files that have stopped a build since one last ended.
    _stoppers: set[Path] = field(default_factory=set)

    def studies(self) -> list[str]:
        """The names that the watched studies have in the site."""
        return [file.stem for file in without_shared(find_studies(self.paths, []))]

    def snapshot(self, reads: Iterable[Read] = ()) -> Snapshot:
        """The state of `reads`, and of what the studies are known to read before any code runs."""
        inputs = [Inputs.of_study(file) for file in find_studies(self.paths, [])]
        known = {read: stamp for study in inputs for read, stamp in study.reads().items()}
        return Snapshot(inputs, self._listed(inputs), _stamps(reads) | known)

    def changes(self, before: Snapshot) -> list[Path]:
        return before.changed(self._restamped(before))

    def during_build(
        self, before: Snapshot, written: Collection[str], *until: threading.Event
    ) -> list[Path]:
        """Waits for edits that make a build pointless, or for one of the events.

        The build itself may write data, as it did the paths `written`, and must not stop itself
        for ever by that. So any one data file stops a build only once.
        """
        reads = {
            read: stamp
            for read, stamp in before.reads.items()
            if read.kind in ("content", "source") and read.path not in written
        }
        before = replace(before, reads=reads)
        while not any(event.is_set() for event in until):
            now = self._restamped(before)
            changed = before.changed(now)
            edits = [f for f in changed if f not in self._stoppers or self._is_authored(f)]
            if edits:
                self._stoppers.update(edits)
                return edits
            _pause(now, until)
        self._stoppers.clear()
        return []

    def after_build(self, before: Snapshot, outcome: Outcome) -> Snapshot:
        """The snapshot that a build's numbers rest on: the files at its start, and what it read."""
        reads = {read: stamp for study in before.inputs for read, stamp in study.reads().items()}
        reads |= outcome.reads
        if outcome.published:
            for folder in ("", *self.studies()):
                page = Read("existence", str(self.output / folder / "index.html"))
                reads[page] = FILE
        else:
            # A folder may have been missing, or a file in the site in the build's way.
            places = [*filter(None, [self.templates]), self.output, *self.output.rglob("*")]
            reads |= _stamps(Read("existence", str(place)) for place in places)
        changed = {read for read in reads if read.kind != "source" and read.stamp() != reads[read]}
        # A build may change files unseen, as through a process, and must not start another by that.
        reads |= _stamps(changed & self._changed_by_last_build)
        self._changed_by_last_build.clear()
        self._changed_by_last_build.update(changed)
        return replace(before, reads=reads)

    def wait(self, before: Snapshot, until: threading.Event) -> None:
        """Waits for any change, or for the event."""
        while not until.is_set():
            now = self._restamped(before)
            if before.changed(now):
                return
            _pause(now, [until])

    def settle(self, before: Snapshot) -> list[Path]:
        """Waits until the files stop changing, since a save takes several steps, and lists them."""
        now = self._restamped(before)
        while True:
            # An editor is done in a moment, but a program that writes data may pause.
            time.sleep(0.03 if all(map(self._is_authored, before.changed(now))) else 0.1)
            last, now = now, self._restamped(before)
            if not last.changed(now):
                return before.changed(now)

    def _restamped(self, before: Snapshot) -> Snapshot:
        return replace(before, listed=self._listed(before.inputs), reads=_stamps(before.reads))

    def _listed(self, inputs: Sequence[Inputs]) -> Stamps:
        reads = [Read("content", str(file.absolute())) for file in find_studies(self.paths, [])]
        if self.templates:
            files, site = files_below(str(self.templates.absolute())), self.output.absolute()
            reads += [Read("content", f) for f in files if not Path(f).is_relative_to(site)]
        return _stamps(reads) | {read: s for study in inputs for read, s in study.listed().items()}

    def _is_authored(self, file: Path) -> bool:
        is_template = self.templates is not None and file.is_relative_to(self.templates.absolute())
        return is_template or file.suffix in (".toml", ".py")


def _stamps(reads: Iterable[Read]) -> Stamps:
    return {read: read.stamp() for read in reads}


@dataclass(frozen=True)
class _AnyOf:
    events: Sequence[threading.Event]

    def is_set(self) -> bool:
        return any(event.is_set() for event in self.events)


def _pause(watched: Snapshot, until: Sequence[threading.Event]) -> None:
    """Waits for a change beside these files, an event, or a moment: new folders are not watched."""
    files = (Path(read.path).absolute() for read in (*watched.listed, *watched.reads))
    with contextlib.suppress(OSError):
        folders = set(filter(os.path.isdir, {file.parent for file in files}))
        if folders:
            changes = watchfiles.watch(
                *folders,
                debounce=200,
                step=15,
                stop_event=_AnyOf(until),
                rust_timeout=500,
                yield_on_timeout=True,
                recursive=False,
            )
            next(changes, None)
            return
    until[0].wait(0.5)
