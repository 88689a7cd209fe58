"""Runs each build in a subprocess, so that users' modules are reloaded and a crash is contained.

Where possible a standby process is started in advance, and waits with its libraries imported.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evalreport.commands.serve.events import (
    WRITING,
    BuildStep,
    Hear,
    Outcome,
    Say,
    open_pages_file,
    read_events,
)

# Without -P, a file in the working folder could shadow a library.
COMMAND = (sys.executable, "-P", "-m", "evalreport", "build", "--served")
_SECONDS_TO_WRITE = 10.0
_SECONDS_TO_TIDY = 1.5


class Child:
    """A process of `evalreport build`, whose stderr is passed to `say` until it is `muted`.

    Without `--events`, it stands by until it is told to `begin`.
    """

    def __init__(self, arguments: Sequence[str], say: Say) -> None:
        self.muted, self.last_lines = False, deque[str](maxlen=40)
        self.process = subprocess.Popen(
            [*COMMAND, *arguments],
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, "PYTHONIOENCODING": "utf-8"},
            # A new process group, so that the processes that users' code starts can be killed too.
            start_new_session=True,
        )
        self._echoing = threading.Thread(target=self._echo, args=[say], daemon=True)
        self._echoing.start()

    def begin(self, events: Path) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError):  # It may have ended.
            print(json.dumps(str(events)), file=self.process.stdin, flush=True)

    def interrupt(self) -> None:
        """Sends Ctrl-C, on which the build ends its workers and keeps its finished fits."""
        self.muted = True
        self.process.send_signal(signal.SIGTERM if os.name == "nt" else signal.SIGINT)

    def kill(self) -> None:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                self.process.kill()
            else:
                os.killpg(self.process.pid, signal.SIGKILL)

    def close(self) -> None:
        """Ends the process, and all that it started."""
        assert self.process.stdin
        # The child's stderr closes only once all of its own subprocesses have exited.
        self._echoing.join(0.5)
        self.kill()
        self.process.wait()
        self._echoing.join(_SECONDS_TO_TIDY)
        with contextlib.suppress(OSError):
            self.process.stdin.close()

    def _echo(self, say: Say) -> None:
        assert self.process.stderr
        with self.process.stderr as lines:
            for line in map(str.rstrip, lines):
                if not self.muted:
                    say(line)
                    self.last_lines.append(line)


@dataclass
class Processes:
    """Starts `evalreport build` with these arguments, in a standby process if one is waiting."""

    arguments: Sequence[str]
    say: Say
    _standby: Child | None = None

    def prepare(self) -> None:
        self._standby = self._standby or Child(self.arguments, self.say)

    def start(self, hear: Hear, open_pages: Sequence[str] = ()) -> "BuildProcess":
        standby, self._standby = self._standby, None
        return BuildProcess(self.arguments, self.say, hear, standby, open_pages)

    def close(self) -> None:
        if self._standby:
            self._standby.interrupt()
            self._standby.close()


class BuildProcess:
    """One running build. Falls back to a new process if the `standby` is dead or outdated."""

    def __init__(
        self,
        arguments: Sequence[str],
        say: Say,
        hear: Hear,
        standby: Child | None = None,
        open_pages: Sequence[str] = (),
    ) -> None:
        self.ended, self.outcome = threading.Event(), Outcome(published=False)
        self._say, self._hear = say, hear
        self._step: BuildStep | None = None
        self._has_outcome = False
        self._lock = threading.Lock()
        with contextlib.ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            file = Path(folder, "events")
            self._events = stack.enter_context(open(file, "w+b", buffering=0))
            open_pages_file(file).write_text(json.dumps(open_pages), encoding="ascii")
            self._arguments = [f"--events={file}", *arguments]
            if standby:
                standby.begin(file)
            self._child = standby or Child(self._arguments, say)
            self._files = stack.pop_all()
        threading.Thread(target=self._follow, args=[standby], daemon=True).start()

    def stop(self) -> None:
        try:
            self._poll_events()
            # Let a write finish: interrupting it could leave a site with the pages of two builds.
            if self._step == WRITING or self._has_outcome:
                self.ended.wait(_SECONDS_TO_WRITE)
            with self._lock:
                self._child.interrupt()
            self.ended.wait(_SECONDS_TO_TIDY)
        finally:
            if not self.ended.is_set():
                self._child.kill()
                self.ended.wait()

    def _follow(self, standby: Child | None) -> None:
        try:
            self._poll_until_exit()
            if standby and self._step is None and self._replace_child():
                self._poll_until_exit()
            if not (self._has_outcome or self._child.muted):
                ending = f"error: the build stopped with status {self._child.process.returncode}."
                self.outcome = Outcome(False, "\n".join([*self._child.last_lines, ending]))
                self._say(ending)
        finally:
            with self._lock:
                self._files.close()
            self.ended.set()

    def _replace_child(self) -> bool:
        with self._lock:
            wanted = not self._child.muted
            if wanted:
                self._child = Child(self._arguments, self._say)
        return wanted

    def _poll_until_exit(self) -> None:
        while self._child.process.poll() is None:
            self._poll_events()
            time.sleep(0.01)
        self._poll_events()
        self._child.close()

    def _poll_events(self) -> None:
        with self._lock:
            if self._events.closed:
                return
            for event in read_events(self._events):
                if isinstance(event, Outcome):
                    self.outcome, self._has_outcome = event, True
                    continue
                if isinstance(event, BuildStep):
                    self._step = event
                self._hear(event)
