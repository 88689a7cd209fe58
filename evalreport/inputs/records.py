"""Records the run-time dependencies of a cache entry: all that its code read as it ran.

These are known only afterwards, so they are stored in the entry and checked before it is used.
"""

import os
import uuid
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from evalreport.core.cache import Cache
from evalreport.core.hashing import digest, sha256
from evalreport.inputs.inputs import Inputs
from evalreport.usercode.trace import ABSENT, ALL, FILE, FOLDER, Read, Trace, Variable

# A JSON object: each module's key, each read's state, the variables' names and a hash of their
# values, the named files that the code writes, and the folders that held the code.
Record = dict[str, Any]
# A larger path that a string merely names is compared by its stamp, as hashing it would be slow.
_MOST_NAMED_BYTES = 2**30


class TraceRecords:
    """Turns traces into records for the cache, and checks that stored records are still valid.

    `obstacle` says why a trace could not be recorded.

    A file that the code both reads and writes, such as a counter, would invalidate every record. So
    it gets a revision id, which changes only when something else edits the file.
    """

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._revisions: dict[Read, str] = {}
        self._unseen_outputs: dict[Read, bool] = {}
        self.obstacle: str | None = None

    def record(self, inputs: Inputs, trace: Trace) -> Record | None:
        """Serialises what a trace adds to the cache key, or None if it cannot be cached."""
        if trace.contacts:
            return None
        used, variables = inputs.with_modules(trace.modules), inputs.variables(trace)
        modules = {
            name: _module_key(inputs, name)
            for name in sorted(trace.modules - inputs.imports.modules)
        }
        edited = used.imports.trace.changed()
        outputs = {*map(os.path.abspath, trace.written)}
        traced = outputs | trace.opened("content")
        named = {read: stamp for read, stamp in used.named.items() if stamp != ABSENT}
        reads: list[list[Any]] = []
        for read, stamp in (named | trace.reads).items():
            is_traced = read.kind == "named" and os.path.abspath(read.path) in traced
            if is_traced or self._is_in_cache(read.path):
                continue
            written, unchanged = trace.wrote(read), read.stamp() == stamp
            if read.kind == "named" and not (unchanged or written):
                written = self._is_unseen_output(read, stamp)
            if not (unchanged or written):
                edited.append(read)
            elif read not in used.imports.trace.reads:
                state = _state(read, stamp) if unchanged or not _is_hashed(read, stamp) else None
                rewritten = written and stamp != ABSENT and read.kind != "existence"
                reads.append([*read, state, self._keep_revision(read) if rewritten else None])
        obstacles = [
            *filter(None, [trace.obstacle]),
            *(f"{read.path} is not as it was when the code read it" for read in edited),
            *(f"what {name} imports cannot be followed" for name in modules if not modules[name]),
            *(
                f"{name} had another value on a Dask worker, or when a library was imported"
                for name in variables.mismatched()
            ),
        ]
        if obstacles:
            self.obstacle = self.obstacle or obstacles[0]
            return None
        named_outputs = [
            read.path for read in used.named if outputs and os.path.abspath(read.path) in outputs
        ]
        return {
            "modules": modules,
            "reads": reads,
            "outputs": named_outputs,
            "roots": _roots(used) if reads or named_outputs else {},
            "variables": variables.reads(),
            "environment": variables.state(),
        }

    def check(self, inputs: Inputs, record: Record) -> Trace | None:
        """Validates a stored record. Returns its Trace, or None if a dependency has changed."""
        if any(_module_key(inputs, name) != key for name, key in record["modules"].items()):
            return None
        trace = Trace(modules=set(record["modules"]))
        for reader, name in record["variables"]:
            values = {ALL: None, **os.environ} if name == ALL else {name: os.environ.get(name)}
            trace.variables |= {Variable(reader, *item) for item in values.items()}
        used = inputs.with_modules(trace.modules)
        roots = record["roots"], _roots(used)
        holds = inputs.variables(trace).state() == record["environment"]
        for kind, path, state, revision in record["reads"]:
            for read in (Read(kind, place) for place in _candidate_paths(path, *roots)):
                stamp = trace.reads[read] = read.stamp()
                if revision:
                    trace.written.add(read.path)
                # No early return: each revision is looked up before the code writes again.
                if not (revision and self._revision(read) == revision):
                    holds = holds and _state(read, stamp) == state
        trace.written |= {
            place for path in record["outputs"] for place in _candidate_paths(path, *roots)
        }
        # A record omits named paths that did not exist, so check that none has appeared since.
        known = {*map(os.path.abspath, trace.written)} | trace.opened("content", "named")
        existing = {read.path for read, stamp in used.named.items() if stamp != ABSENT}
        appeared = {*map(os.path.abspath, existing)} - known
        return trace if holds and all(map(self._is_in_cache, appeared)) else None

    def _is_unseen_output(self, read: Read, stamp: str) -> bool:
        """Whether a file that changed during this build was probably written by untraced C code.

        That is assumed if it also changed during the last build, and not in between.
        """
        key = digest("left", self._revision_key(read))
        if read not in self._unseen_outputs:
            self._unseen_outputs[read] = self._cache.get("revisions", key) == stamp.encode()
        self._cache.put("revisions", key, read.stamp().encode())
        return self._unseen_outputs[read]

    def _is_in_cache(self, path: str) -> bool:
        return _is_inside(os.path.abspath(path), str(self._cache.folder))

    def _revision(self, read: Read) -> str:
        """The file's last revision if it is as the code left it, and else a new one."""
        if read not in self._revisions:
            kept = self._cache.get("revisions", self._revision_key(read)) or b""
            revision, _, left = kept.decode().partition(" ")
            same = left == _state(read, read.stamp())
            self._revisions[read] = revision if same else uuid.uuid4().hex
        return self._revisions[read]

    def _keep_revision(self, read: Read) -> str:
        """Stores the file's revision with the state in which the code has left it."""
        revision = self._revisions.setdefault(read, uuid.uuid4().hex)
        content = f"{revision} {_state(read, read.stamp())}"
        self._cache.put("revisions", self._revision_key(read), content.encode())
        return revision

    def _revision_key(self, read: Read) -> str:
        return digest(read.kind, _relative(read.path, str(self._cache.folder)))


def _module_key(inputs: Inputs, name: str) -> str | None:
    return Inputs(inputs.code, frozenset([name]), at_start=inputs.at_start).key()


def _roots(inputs: Inputs) -> dict[str, str]:
    """The folder that holds each of the user's top-level modules; under "", the study's."""
    roots = {"": inputs.code.folder, **inputs.imports.roots}
    return {name: os.path.abspath(root) for name, root in roots.items()}


def _is_hashed(read: Read, stamp: str) -> bool:
    return read.kind != "listing" and stamp not in (ABSENT, FILE, FOLDER)


@lru_cache(maxsize=100_000)
def _state(read: Read, stamp: str) -> str:
    """A read's state for a record: a hash of its content, which unlike a stamp has no file time."""
    if not _is_hashed(read, stamp):
        return stamp
    with suppress(OSError):
        files = read.files()
        if read.kind == "named" and sum(map(os.path.getsize, files)) > _MOST_NAMED_BYTES:
            return stamp
        return digest([(_relative(file, read.path), sha256(Path(file))) for file in files])
    # Part of it cannot be read.
    return stamp


def _candidate_paths(path: str, before: Mapping[str, str], now: Mapping[str, str]) -> set[str]:
    """The paths at which code may now look for a file, if its folder has moved.

    The path may be hard-coded or relative to the code. A trace cannot tell, so both are returned.
    """
    if not os.path.isabs(path):
        return {path}
    may_stay = os.path.isdir(os.path.dirname(path)) and path not in before.values()
    places = {path} if may_stay else set()
    for name in before.keys() & now.keys():
        moved = os.path.normpath(os.path.join(now[name], _relative(path, before[name])))
        if _is_inside(moved, now[name]) or os.path.isdir(os.path.dirname(moved)):
            places.add(moved)
    return places or {path}


def _relative(path: str, start: str) -> str:
    with suppress(ValueError):  # No relative path leads to another drive.
        return os.path.relpath(path, start)
    return path


def _is_inside(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))
