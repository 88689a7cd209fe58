"""The package sent to a Dask worker: a workload, the user's modules, and the files they read.

The worker recreates the folder layout in a temporary "mirror", so paths relative to code work.
"""

import json
import os
import pickle
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from evalreport.core.errors import ClusterError
from evalreport.execution.fits import Workload
from evalreport.inputs.inputs import Inputs
from evalreport.usercode.code import Code
from evalreport.usercode.trace import ABSENT, FILE, FOLDER, Read, Trace
from evalreport.usercode.versions import RESULTS_CODE, environment, library_source, own_hash


@dataclass(frozen=True, eq=False)
class Shipment:
    """A workload, with the `modules` and `reads` that its fits were found to need as they ran."""

    workload: Workload
    modules: frozenset[str] = frozenset()
    reads: frozenset[Read] = frozenset()
    round: int = 1
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    def pack(self) -> bytes:
        """Serialises the shipment: a JSON line of versions to check first, and then a pickle."""
        imports = self._inputs.imports
        files = dict(item for read in self._stamps for item in _contents(read))
        # A hidden file is listed, but its content is sent only if it is read.
        listed = (Path(r.path, n) for r in self.reads if r.kind == "listing" for n in _names(r))
        files = {path: b"" if path.is_file() else None for path in listed} | files
        header = json.dumps([sorted(imports.libraries), _versions(imports.libraries)])
        body = replace(self.workload, environment=None), files, sorted(set(imports.roots.values()))
        return header.encode() + b"\n" + pickle.dumps(body)

    def completed(self, trace: Trace, mirror: str) -> "Shipment":
        """Returns a shipment with the modules and files that a worker lacked, or else self."""
        used = self._inputs.with_modules(trace.modules)
        modules = used.imports.roots.keys() - self._inputs.imports.roots.keys()
        reads = {
            original
            for read, stamp in trace.reads.items()
            if (original := self._original(read, mirror))
            and original not in self._stamps
            and original.stamp() not in (ABSENT, stamp)
        }
        if not modules and not reads:
            return self
        return Shipment(self.workload, self.modules | modules, self.reads | reads, self.round + 1)

    def localized(self, trace: Trace, mirror: str, libraries: Mapping[str, str]) -> Trace:
        """Translates a worker's trace from the paths and stamps of its mirror to local ones."""
        written = {path for path in trace.written if not Path(path).is_relative_to(mirror)}
        local = replace(trace, reads={}, written=written)
        for read, stamp in trace.reads.items():
            if original := self._original(read, mirror):
                local.reads[original] = self._stamps.get(original) or original.stamp()
            else:
                local.reads[read] = stamp
        for name in trace.modules - self._inputs.imports.roots.keys():
            if libraries[name] != library_source(self.workload.code, name):
                local.obstacle = f"a Dask worker has another build of {name}"
        return local

    def _is_sent_unasked(self, named: Read) -> bool:
        """Whether a file named in the study is sent up front, since C code may open it untraced."""
        around = [root.parent for root in self._inputs.imports.roots.values()]
        return (
            any(map(Path(named.path).is_relative_to, around))
            and named.path not in self.workload.opened
            and not os.path.isdir(named.path)
        )

    def _original(self, read: Read, mirror: str) -> Read | None:
        """Maps a read in a worker's mirror to the local path. None if it is outside the mirror."""
        if not (path := Path(read.path)).is_relative_to(mirror):
            return None
        return Read(read.kind, str(self.workload.code.folder.anchor / path.relative_to(mirror)))

    @cached_property
    def _inputs(self) -> Inputs:
        code = self.workload.code
        return Inputs(
            code, code.modules_of(self.workload.code_names) | self.modules, code.arguments
        )

    @cached_property
    def _stamps(self) -> dict[Read, str]:
        """The reads that the shipped files cover, each with its stamp on the build's disk."""
        reads = {*self._inputs.imports.trace.reads, *self.reads}
        named = (read for read, stamp in self._inputs.named.items() if stamp != ABSENT)
        reads |= {*filter(self._is_sent_unasked, named)}
        reads |= {Read("content", file) for read in reads for file in read.files()}
        for read in [read for read in reads if read.kind == "listing"]:
            shown = (name for name in _names(read) if not name.startswith("."))
            reads |= {Read("content", str(Path(read.path, name))) for name in shown}
        whole = [read.path for read in reads if read.kind not in ("listing", "named")]
        reads |= {Read("named", path) for path in whole if os.path.isfile(path)}
        reads |= {Read(kind, path) for path in whole for kind in ("content", "source", "existence")}
        return {read: read.stamp() for read in reads}


def unpack(parcel: bytes, mirror: Path) -> Workload:
    """Writes a packed shipment's files under `mirror`, and returns its workload.

    Raises `ClusterError` if the worker's library versions differ from the build's.
    """
    header, _, body = parcel.partition(b"\n")
    libraries, wanted = json.loads(header)
    here = _versions(frozenset(libraries))
    differences = [
        f"{name} {here.get(name) or 'missing'} there, {version} here"
        for name, version in wanted.items()
        if here.get(name) != version
    ]
    if differences:
        raise ClusterError(
            f"A Dask worker has other versions, which could give other numbers: "
            f"{'; '.join(differences)}. Install the same on both."
        )
    contents: tuple[Workload, dict[Path, bytes | None], list[Path]] = pickle.loads(body)
    workload, files, roots = contents

    def mirrored(path: Path) -> Path:
        return mirror / Path(os.path.normpath(path)).relative_to(path.anchor)

    if not mirror.exists():
        for path, content in files.items():
            if content is None:
                mirrored(path).mkdir(parents=True, exist_ok=True)
            else:
                mirrored(path).parent.mkdir(parents=True, exist_ok=True)
                mirrored(path).write_bytes(content)
    folder, objects = mirrored(workload.code.folder), workload.code.objects
    code = Code(folder, tuple(map(mirrored, roots)), objects=objects)
    return replace(workload, code=code, token=mirror.name)


def _names(listing: Read) -> list[str]:
    with suppress(OSError):
        return listing.names()
    return []


def _contents(read: Read) -> Iterator[tuple[Path, bytes | None]]:
    """Yields (path, bytes) for a file whose content was read, or (path, None) for a folder."""
    stamp, path = Read("content", read.path).stamp(), Path(read.path)
    if stamp == FOLDER:
        yield path, None
    elif read.kind == "content" and stamp not in (ABSENT, FILE):
        with suppress(OSError):
            yield path, path.read_bytes()


def _versions(libraries: frozenset[str]) -> dict[str, str | None]:
    versions = environment(libraries)
    python = str(versions["python"]).rpartition(".")[0]
    return versions | {"python": python, "evalreport": own_hash(*RESULTS_CODE)}
