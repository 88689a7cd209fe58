"""The code that runs on a Dask worker: unpacks the dataset and the user's code, and runs fits.

Fits run in subprocesses, so that a crash does not kill the Dask worker.
"""

import multiprocessing
import pickle
import tempfile
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from evalreport.execution.cores import Core
from evalreport.execution.fits import Outcome, Workload
from evalreport.execution.shipment import unpack
from evalreport.usercode.versions import library_source


@dataclass
class _Build:
    """One build's files, processes and workload on this worker."""

    folder: tempfile.TemporaryDirectory[str] = field(default_factory=tempfile.TemporaryDirectory)
    cores: list[Core] = field(default_factory=list)
    idle: list[Core] = field(default_factory=list)
    workload: Workload | None = None


_builds: dict[str, _Build] = {}
_lock = threading.Lock()


class Reply(NamedTuple):
    """A batch's outcomes, the worker's folder of copied files, and the libraries that it used."""

    outcomes: list[Outcome]
    mirror: str
    libraries: dict[str, str]


def run(build: str, token: str, parcel: bytes, batch: bytes) -> Reply:
    """Runs a pickled `batch` of fits. `parcel` is the packed data and code; `token` is its id."""
    # Dask marks its workers as daemons, which may start no process.
    multiprocessing.current_process().daemon = False
    with _lock:
        if build not in _builds:
            _drop_abandoned()
            _builds[build] = _Build()
        held = _builds[build]
        mirror = Path(held.folder.name, token).resolve()
        if held.workload is None or held.workload.token != token:
            held.workload = unpack(parcel, mirror)
        if not held.idle:
            held.idle.append(Core())
            held.cores.append(held.idle[-1])
        core, workload = held.idle.pop(), held.workload
    try:
        # The user's code lies in another folder here.
        fits = [
            replace(f, learner=replace(f.learner, code=workload.code)) for f in pickle.loads(batch)
        ]
        outcomes = core.run(workload, fits)
    finally:
        held.idle.append(core)
    used = {name for outcome in outcomes for name in outcome.trace.modules}
    return Reply(outcomes, str(mirror), {n: library_source(workload.code, n) for n in used})


def release(build: str) -> None:
    """Stops that build's fits, and frees what it held."""
    if held := _builds.pop(build, None):
        for core in held.cores:
            core.close()
        held.folder.cleanup()


def _drop_abandoned() -> None:
    """Releases all idle builds but the newest. One that is still alive will unpack again."""
    idle = [name for name, held in _builds.items() if len(held.idle) == len(held.cores)]
    for build in idle[:-1]:
        release(build)
