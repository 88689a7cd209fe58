"""A build in a new process, which reads users' modules afresh and can crash without harm."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from evalreport.compiler.serving.builds import Hear, Outcome, Say, Step
from evalreport.compiler.serving.events import WRITING, read_events

# Without -P, a file in the working folder could stand in for a library.
COMMAND = (sys.executable, "-P", "-m", "evalreport", "build")
_SECONDS_TO_WRITE = 10.0
_SECONDS_TO_TIDY = 1.5


class BuildProcess:
    """Runs `evalreport build` with these arguments, and says what it prints as errors."""

    def __init__(self, arguments: Sequence[str], say: Say, hear: Hear) -> None:
        self.ended, self.outcome = threading.Event(), Outcome(published=False)
        self._say, self._hear = say, hear
        self._step: Step | None = None
        self._told = self._stopped = False
        self._last_words: deque[str] = deque(maxlen=40)
        self._lock = threading.Lock()
        with contextlib.ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            file = Path(folder, "events")
            self._events = stack.enter_context(open(file, "w+b", buffering=0))
            self._process = subprocess.Popen(
                [*COMMAND, f"--events={file}", f"--server={os.getpid()}", *arguments],
                stdin=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                env={**os.environ, "PYTHONIOENCODING": "utf-8"},
                # So that what users' code starts can be ended with it.
                start_new_session=True,
            )
            self._files = stack.pop_all()
        self._echoing = threading.Thread(target=self._echo, daemon=True)
        self._echoing.start()
        threading.Thread(target=self._follow, daemon=True).start()

    def stop(self) -> None:
        try:
            self._listen()
            # Stopped now, it could leave a site with the pages of two builds.
            if self._step == WRITING or self._told:
                self.ended.wait(_SECONDS_TO_WRITE)
            self._stopped = True
            # As after Ctrl-C, the build ends its workers and keeps its finished fits.
            self._process.send_signal(signal.SIGTERM if os.name == "nt" else signal.SIGINT)
            self.ended.wait(_SECONDS_TO_TIDY)
        finally:
            if not self.ended.is_set():
                self._kill()
                self.ended.wait()

    def _echo(self) -> None:
        assert self._process.stderr
        with self._process.stderr as lines:
            for line in map(str.rstrip, lines):
                if not self._stopped:
                    self._say(line)
                    self._last_words.append(line)

    def _follow(self) -> None:
        try:
            while self._process.poll() is None:
                self._listen()
                time.sleep(0.05)
            self._listen()
            # The pipe closes with the last process that the build started.
            self._echoing.join(0.5)
            self._kill()
            self._echoing.join(_SECONDS_TO_TIDY)
            if not (self._told or self._stopped):
                ending = f"error: the build stopped with status {self._process.returncode}."
                self.outcome = Outcome(False, "\n".join([*self._last_words, ending]))
                self._say(ending)
        finally:
            with self._lock:
                self._files.close()
            self.ended.set()

    def _listen(self) -> None:
        with self._lock:
            for event in () if self._events.closed else read_events(self._events):
                if isinstance(event, Outcome):
                    self.outcome, self._told = event, True
                else:
                    self._step = event
                    self._hear(event)

    def _kill(self) -> None:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)


def end_with(server: int) -> None:
    """In a build's process: ends it if `serve` is killed, since no terminal's signal reaches it."""

    def watch() -> None:
        while os.getppid() == server:
            time.sleep(0.2)
        os.killpg(os.getpid(), signal.SIGKILL)

    if sys.platform != "win32":
        threading.Thread(target=watch, daemon=True).start()
