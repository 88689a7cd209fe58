"""One worker process, which can crash, hang or be killed without harm to any other.

A pool would lose all its work to one crash, and cannot stop a call that hangs.
"""

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from multiprocessing.reduction import ForkingPickler
from pathlib import Path
from typing import Any, TypeVar

from evalreport.core import internals
from evalreport.usercode.isolation import path_without_studies

_T = TypeVar("_T")
_POSIX = os.name == "posix"
_THREADS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
_ENVIRONMENT = {
    # The workers fill the cores, so each computes on one.
    **{f"{library}_NUM_THREADS": "1" for library in _THREADS},
    "VECLIB_MAXIMUM_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "1",
}
# A file in the working folder must not stand in for a module that the worker starts with.
_AT_START = {**_ENVIRONMENT, "PYTHONSAFEPATH": "1"}
# Nor must a study's file. A worker inherits the path of a fit that is running here, so it is given
# the plain one. This is source, since unpickling a function would import modules first.
_MAIN = f"import sys; sys.path[:] = path; from {__name__} import _serve; _serve(pipe, parent)"


class Lost(Exception):
    """The process ended during a call. The message says how."""


# Pays a process's start-up costs for one kind of work.
WarmUp = Callable[[], object]


def _pickled(message: object) -> memoryview:
    """A message for a worker, pickled again if it changed meanwhile.

    A fit on another thread may fill a cached property of an object that is being pickled.
    """
    for _ in range(2):
        with contextlib.suppress(RuntimeError):
            return ForkingPickler.dumps(message)
    return ForkingPickler.dumps(message)


class Process:
    """A worker process that starts again after a crash. `lives` counts its starts.

    Only one thread may use it at a time, but any may `close` it.
    """

    def __init__(self) -> None:
        self.lives = 0
        self._process: Any = None
        self._pipe: Any = None
        self._unread = 0
        self._warmed: set[WarmUp] = set()
        self._closed = False
        self._lock = threading.Lock()

    def ready(self, warm_up: WarmUp) -> bool:
        """Whether the process has finished this warm-up, so that work would start at once."""
        with contextlib.suppress(Lost):
            while self._unread and self._pipe.poll():
                self._receive(None)
        return warm_up in self._warmed and not self._unread

    def warm(self, warm_up: WarmUp) -> None:
        """Has the process begin a warm-up, and does not wait for it."""
        if warm_up not in self._warmed:
            self._warmed.add(warm_up)
            self.start()
            self._send(_for_effect, warm_up)

    def start(self) -> None:
        """Starts the process, unless it is alive."""
        from loky.backend import get_context

        if self._process is not None and not self._process.is_alive():
            self._stop()
        with self._lock:
            if self._closed:
                raise Lost("The build has stopped.")
            if self._process is None:
                context = get_context("loky")
                self._pipe, worker_end = context.Pipe()
                names = {"path": path_without_studies(), "pipe": worker_end, "parent": os.getpid()}
                process = context.Process(
                    target=exec, args=(_MAIN, names), daemon=True, env=_AT_START
                )
                _start_without_interrupts(process)
                worker_end.close()
                self._process, self._unread = process, 0
                self.lives += 1

    def restart(self) -> None:
        self._stop()
        self._warmed.clear()
        self.start()

    def _send(self, function: Callable[..., object], *arguments: object) -> None:
        message = _pickled((function, arguments))
        self._unread += 1
        with contextlib.suppress(OSError):  # The next read says how the process ended.
            self._pipe.send_bytes(message)

    def call(
        self, function: Callable[..., _T], *arguments: object, timeout: float | None = None
    ) -> _T:
        """Calls a function in the process. After `Lost` or `TimeoutError`, the process is gone."""
        while self._unread:
            self._receive(None)
        self._send(function, *arguments)
        result: _T = self._receive(timeout)
        return result

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._stop()

    def _receive(self, timeout: float | None) -> Any:
        process, deadline = self._process, time.monotonic() + (timeout or float("inf"))
        try:
            # A process that the fit started may keep the pipe open after the worker's death.
            while not self._pipe.poll(min(0.5, max(deadline - time.monotonic(), 0))):
                if process is None or not process.is_alive():
                    raise EOFError
                if time.monotonic() >= deadline:
                    break
            else:
                result, fault = self._pipe.recv()
                self._unread -= 1
                if fault:
                    raise RuntimeError(f"A worker raised an error.\n{fault}")
                return result
        except (EOFError, OSError):
            raise Lost(_describe_exit(self._stop(grace=1))) from None
        self._stop()
        raise TimeoutError

    def _stop(self, grace: float = 0) -> int | None:
        """Ends the process and any that it started, and returns its exit code."""
        with self._lock:
            process, self._process, self._unread = self._process, None, 0
        if process is None:
            return None
        process.join(grace)
        with contextlib.suppress(OSError):
            if process.is_alive():
                os.kill(process.pid, signal.SIGKILL if _POSIX else signal.SIGTERM)
            if _POSIX:
                os.killpg(process.pid, signal.SIGKILL)
        process.join()
        code: int | None = process.exitcode
        return code


def quietly(function: Callable[..., _T], *arguments: object) -> _T:
    """Calls a function in a worker that may abort, and is to leave no stack trace or core file."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with open(os.devnull, "wb") as nowhere:
        for stream in (1, 2):
            os.dup2(nowhere.fileno(), stream)
    return function(*arguments)


def _start_without_interrupts(process: Any) -> None:
    """Starts a process with Ctrl-C blocked, which it inherits from this thread."""
    if not _POSIX:
        process.start()
        return
    # Starting a tracker unblocks the signal.
    internals.start_resource_trackers()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        process.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _for_effect(warm_up: WarmUp) -> None:
    """Runs a warm-up and drops its result, which need not be picklable."""
    warm_up()


def _describe_exit(code: int | None) -> str:
    if code is None or code >= 0:
        return f"A fit ended its process, with exit code {code}."
    if code == -signal.SIGKILL:
        return "A fit was killed, most likely because it ran out of memory."
    return f"A fit crashed its process: {signal.strsignal(-code)}."


def _serve(pipe: Any, parent: int) -> None:
    """The worker's main loop: it answers calls until the pipe closes."""
    # Older versions of joblib start it with stdin closed, and then the renderer of charts aborts.
    nothing = os.open(os.devnull, os.O_RDONLY)
    if nothing != 0:
        os.close(nothing)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # To its parent it is a daemon, which is never waited for; but a fit may start processes.
    multiprocessing.current_process().daemon = False
    # And it starts them as it would in plain Python.
    multiprocessing.set_start_method(None, force=True)
    del os.environ["PYTHONSAFEPATH"]
    if _POSIX:
        os.setsid()
        threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    gc.set_threshold(100_000)
    # What an estimator prints is no result.
    os.dup2(2, 1)
    with contextlib.suppress(OSError):
        # Out of memory, Linux then kills a worker and not the build.
        Path("/proc/self/oom_score_adj").write_text("1000")
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            function, arguments = pipe.recv()
            try:
                result, fault = function(*arguments), None
            except Exception:
                result, fault = None, traceback.format_exc()
            pipe.send((result, fault))


def _die_with(parent: int) -> None:
    """Kills this worker and its children once the build's process has gone."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os.killpg(0, signal.SIGKILL)
