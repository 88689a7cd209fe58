"""Which files a build reads, and waiting for one of them to change."""

import contextlib
import os
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import watchfiles

from evalreport.data.io.paths import files_at
from evalreport.errors import Refused
from evalreport.study.document import find_studies
from evalreport.study.includes import Joined, read_joined, without_shared
from evalreport.usercode.trace import Read

_FILE_KEYS = {"path", "test_path", "predictions", "fitted", "external"}
_DATA = {".csv", ".tsv", ".jsonl", ".json", ".parquet", ".xlsx", ".sql", ".sqlite", ".db"}
Stamps = Mapping[Path, tuple[int, int, int]]


@dataclass(frozen=True)
class Snapshot:
    """The state of the files that a build reads, and of `nearby` data that a loader might.

    `reads` are those that users' code was seen to make.
    """

    sources: Stamps
    nearby: Stamps
    reads: Mapping[Read, str]

    def changed(self, other: Self) -> list[Path]:
        mine, theirs = {**self.nearby, **self.sources}, {**other.nearby, **other.sources}
        reads = (Path(read.path).absolute() for read, _ in self.reads.items() ^ other.reads.items())
        return sorted({*(path for path, _ in mine.items() ^ theirs.items()), *reads})


@dataclass(frozen=True)
class Watcher:
    """Watches the studies at `paths`, all that they read, and the templates."""

    paths: Sequence[Path]
    output: Path
    templates: Path | None
    # The reads that changed during the last build.
    _restless: set[Read] = field(default_factory=set)
    # The files that have stopped a build since one last ended.
    _stoppers: set[Path] = field(default_factory=set)

    def studies(self) -> list[str]:
        """The names that the watched studies have in the site."""
        return [file.stem for file in without_shared(find_studies(self.paths, []))]

    def snapshot(self, reads: Iterable[Read] = ()) -> Snapshot:
        sources: list[Path] = []
        nearby: list[Path] = []
        for study in find_studies(self.paths, []):
            folder, strings = study.absolute().parent, _strings(study)
            packages = {text.partition(".")[0] for _, text in strings if "." in text}
            sources.append(study)
            for path in (folder / text for key, text in strings if key in _FILE_KEYS):
                with contextlib.suppress(Refused, ValueError):
                    sources += files_at(path)
            for entry in self._entries(folder):
                if entry.suffix == ".py":
                    sources.append(entry)
                elif entry.name in packages or os.path.isfile(entry / "__init__.py"):
                    sources += (file for file in self._below(entry) if file.suffix == ".py")
            if any(key == "loader" for key, _ in strings):
                files = self._below(folder, depth=2)
                nearby += (file for file in files if _DATA.intersection(file.suffixes))
                nearby += (folder / text for _, text in strings if os.path.isfile(folder / text))
        if self.templates:
            sources += self._below(self.templates)
        nearby = [*set(nearby).difference(sources)]
        return Snapshot(_stamps(sources), _stamps(nearby), {read: read.stamp() for read in reads})

    def changes(self, before: Snapshot) -> list[Path]:
        return before.changed(self.snapshot(before.reads))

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
            now = self.snapshot(reads)
            changed = replace(before, nearby=now.nearby).changed(now)
            if edits := [f for f in changed if f not in self._stoppers or self._is_authored(f)]:
                self._stoppers.update(edits)
                return edits
            _pause(now, until)
        self._stoppers.clear()
        return []

    def after_build(self, before: Snapshot, reads: Mapping[Read, str]) -> Snapshot:
        """What a build's numbers rest on: the files at its start, and what its code read."""
        now = self.snapshot(reads)
        changed = {read for read in reads if now.reads[read] != reads[read]}
        # A build may change files unseen, as through a loader, and must not start another by that.
        reads = {**reads, **{read: now.reads[read] for read in changed & self._restless}}
        self._restless.clear()
        self._restless.update(changed)
        return replace(before, nearby=now.nearby, reads=reads)

    def wait(self, before: Snapshot, until: threading.Event) -> None:
        """Waits for any change, or for the event."""
        while not until.is_set() and not before.changed(now := self.snapshot(before.reads)):
            _pause(now, [until])

    def settle(self, before: Snapshot) -> list[Path]:
        """What has changed, once it rests: a save can take several steps, or a while."""
        now = self.snapshot(before.reads)
        while True:
            # An editor is done in a moment, but a program that writes data may pause.
            time.sleep(0.03 if all(map(self._is_authored, before.changed(now))) else 0.1)
            last, now = now, self.snapshot(before.reads)
            if not last.changed(now):
                return before.changed(now)

    def _is_authored(self, file: Path) -> bool:
        is_template = self.templates is not None and file.is_relative_to(self.templates.absolute())
        return is_template or file.suffix in (".toml", ".py")

    def _entries(self, folder: Path) -> list[Path]:
        try:
            names = os.listdir(folder)
        except OSError:
            return []
        output = os.path.abspath(self.output)
        return [
            folder / name
            for name in names
            if not name.startswith((".", "#"))
            and not name.endswith("~")
            and name != "__pycache__"
            and os.path.abspath(folder / name) != output
        ]

    def _below(self, folder: Path, depth: int = 8) -> Iterator[Path]:
        for entry in self._entries(folder):
            if not os.path.isdir(entry):
                yield entry
            elif depth > 1:
                yield from self._below(entry, depth - 1)


def _strings(study: Path) -> list[tuple[str, str]]:
    """Each string of a study with its key. The study need not be valid."""

    def walk(key: str, value: object) -> Iterator[tuple[str, str]]:
        if isinstance(value, str):
            yield key, value
        elif isinstance(value, list):
            for item in value:
                yield from walk(key, item)
        elif isinstance(value, dict):
            for name, item in value.items():
                # Whatever its name, a parameter is not one of the study's own keys.
                inherited = key == "params" or (key == "external" and isinstance(item, str))
                yield from walk(key if inherited else name, item)

    joined = Joined()
    with contextlib.suppress(Refused):
        read_joined(study, joined)
    return [*walk("", joined.tables), *(("path", name) for name in joined.named)]


def _stamps(files: Sequence[Path]) -> Stamps:
    stamps = {}
    for file in files:
        with contextlib.suppress(OSError, ValueError):
            if not file.is_dir():
                status = file.stat()
                stamps[file.absolute()] = (status.st_ino, status.st_size, status.st_mtime_ns)
    return stamps


@dataclass(frozen=True)
class _AnyOf:
    events: Sequence[threading.Event]

    def is_set(self) -> bool:
        return any(event.is_set() for event in self.events)


def _pause(watched: Snapshot, until: Sequence[threading.Event]) -> None:
    """Waits for a change beside these files, an event, or a moment: new folders are not watched."""
    files = (*watched.sources, *watched.nearby, *(Path(r.path).absolute() for r in watched.reads))
    with contextlib.suppress(OSError):
        if folders := set(filter(os.path.isdir, {file.parent for file in files})):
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
