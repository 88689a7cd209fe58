"""Tracks the files that a build reads, and waits for them to change."""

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
    """The stamps (fingerprints) of the studies' input files at one moment.

    `listed` covers the templates, the studies and the files that they name. `reads` covers what
    their code may read.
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
    # The files whose changes have interrupted a build since one last ran to its end.
    _interrupted_by: set[Path] = field(default_factory=set)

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
        """Waits for an input to change or an `until` event to be set. Returns the changed files.

        A build may write its own data, and must not interrupt itself for ever. So paths in
        `written` are ignored, and each other data file interrupts only once.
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
            edits = [f for f in changed if f not in self._interrupted_by or self._is_authored(f)]
            if edits:
                self._interrupted_by.update(edits)
                return edits
            _pause(now, until)
        self._interrupted_by.clear()
        return []

    def after_build(self, before: Snapshot, outcome: Outcome) -> Snapshot:
        """The snapshot to watch after a build: its inputs at the start, and what it then read."""
        reads = {read: stamp for study in before.inputs for read, stamp in study.reads().items()}
        reads |= outcome.reads
        if outcome.published:
            for folder in ("", *self.studies()):
                page = Read("existence", str(self.output / folder / "index.html"))
                reads[page] = FILE
        else:
            # The build may have failed on a missing folder, or on a file in the site that was in
            # its way.
            places = [*filter(None, [self.templates]), self.output, *self.output.rglob("*")]
            reads |= _stamps(Read("existence", str(place)) for place in places)
        changed = {read for read in reads if read.kind != "source" and read.stamp() != reads[read]}
        # A file that changed in two builds running is probably written by them, as by a subprocess.
        # Restamp it, to avoid an endless loop.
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
        """Waits until the files stop changing (a debounce), and returns those that changed."""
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
    """Waits for a change in these files' folders, an `until` event, or half a second.

    The timeout lets the caller notice new folders, which are not watched.
    """
    files = (Path(read.path).absolute() for read in (*watched.listed, *watched.reads))
    with contextlib.suppress(OSError):
        folders = set(filter(os.path.isdir, {file.parent for file in files}))
        if folders:
            changes = watchfiles.watch(
                *folders,
                debounce=200,
                step=5,
                stop_event=_AnyOf(until),
                rust_timeout=500,
                yield_on_timeout=True,
                recursive=False,
            )
            next(changes, None)
            return
    until[0].wait(0.5)
