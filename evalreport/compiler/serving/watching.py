"""Which files a build reads, and waiting for one of them to change."""

import contextlib
import json
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import watchfiles

from evalreport.data.io.paths import files_at
from evalreport.errors import Refused
from evalreport.study.document import find_studies
from evalreport.study.includes import Joined, read_joined
from evalreport.usercode.trace import Read, Trace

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
        return Snapshot(_stamps(sources), _stamps(nearby), {read: read.stamp() for read in reads})

    def wait(self, before: Snapshot, reads: Mapping[Read, str]) -> list[Path]:
        """The files that differ from the start of the last build, or from what its code read."""
        now = self.snapshot(reads)
        changed = {read for read in reads if now.reads[read] != reads[read]}
        # A build may change files unseen, as through a loader, and must not start another by that.
        reads = {**reads, **{read: now.reads[read] for read in changed & self._restless}}
        before = replace(before, nearby=now.nearby, reads=reads)
        self._restless.clear()
        self._restless.update(changed)
        while not before.changed(now := self.snapshot(reads)):
            read = (Path(read.path).absolute() for read in reads)
            _pause({path.parent for path in (*now.sources, *now.nearby, *read)})
        # A save can take several steps, and a large file a while.
        while True:
            time.sleep(0.1)
            last, now = now, self.snapshot(reads)
            if not last.changed(now):
                return before.changed(now)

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


def save_reads(file: Path, traces: Iterable[Trace]) -> None:
    """Tells `serve` what a build read. What its code wrote is no reason for another."""
    whole = Trace()
    for trace in traces:
        whole.add(trace)
    stamps = {r: r.stamp() if r.path in whole.written else was for r, was in whole.reads.items()}
    file.write_text(json.dumps([*stamps.items()]))


def load_reads(file: Path) -> dict[Read, str]:
    with contextlib.suppress(OSError, ValueError):
        return {Read(*read): stamp for read, stamp in json.loads(file.read_text())}
    return {}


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


def _pause(folders: set[Path]) -> None:
    """Waits for a change in these folders, or a second: new folders are not watched."""
    with contextlib.suppress(OSError):
        if folders := set(filter(os.path.isdir, folders)):
            next(
                watchfiles.watch(
                    *folders, rust_timeout=1000, yield_on_timeout=True, recursive=False
                )
            )
            return
    time.sleep(1)
