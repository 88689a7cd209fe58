"""A build's process before its build: it warms up until `serve` tells it to begin."""

import importlib
import inspect
import json
import os
import pkgutil
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from evalreport.commands.serve.warming import warm_ups
from evalreport.execution.pool import Pool
from evalreport.inputs.inputs import Inputs
from evalreport.site.templating import TEMPLATES
from evalreport.study.document import find_studies
from evalreport.usercode.code import Code
from evalreport.usercode.places import is_system


def follow_server() -> Future[Path]:
    """The file for events that `serve` names on stdin, which is the order to begin.

    When stdin closes, `serve` is gone. No terminal's signal reaches this process: it ends itself.
    """
    order: Future[Path] = Future()
    # Users' code finds stdin empty. On Windows, a pending read of it would also block imports.
    pipe = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)

    def listen() -> None:
        with suppress(OSError), open(pipe, "rb", buffering=0) as lines:
            for line in lines:
                order.set_result(Path(json.loads(line)))
        if sys.platform != "win32":
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    return order


def stand_by(order: Future[Path], paths: Sequence[Path], pool: Pool) -> Path | None:
    """Warms up, and waits for the order. None if a new process might now build something else."""
    # A library may add to the path as it is imported.
    path = [*sys.path]
    held, stamped = _installation(path), set[str]()
    for warm_up in warm_ups(paths, pool, held.trace):
        # Whatever is wrong is for the build to meet, and to report.
        with suppress(Exception):
            warm_up()
        # A module may be edited by hand, as in an editable install.
        for file in _files_of(imported := sys.modules.keys() - stamped):
            held.add_file(file)
        stamped |= imported
        if order.done():
            break
    events = order.result()
    folders = {str(study.absolute().parent) for study in find_studies(paths, [])}
    outdated = held.were_edited() or held.trace.changed() or _is_hidden([*folders, *path])
    return None if outdated else events


def _installation(path: Sequence[str]) -> Inputs:
    """evalreport's own files, and those that change with any installation."""
    paths = [Path(__file__).parents[2] / "**/*.py", TEMPLATES]
    paths += [Path(folder, name) for folder in path for name in ("*-info/RECORD", "*.pth")]
    return Inputs(Code(Path.cwd()), paths=paths)


def _files_of(modules: Iterable[str]) -> Iterator[str]:
    for module in map(sys.modules.get, modules):
        if isinstance(file := inspect.getattr_static(module, "__file__", None), str):
            yield file


def _is_hidden(path: Sequence[str]) -> bool:
    """Whether a module of the user's has the name of one that is already imported."""
    importlib.invalidate_caches()
    for _, name, _ in pkgutil.iter_modules([p for p in path if not is_system(os.path.join(p, ""))]):
        imported = getattr(sys.modules.get(name), "__spec__", None)
        if imported and imported.name == name:
            found = PathFinder.find_spec(name, path)
            if found and found.origin != imported.origin:
                return True
    return False
