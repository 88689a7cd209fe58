"""Shows progress: in a log, in a terminal, or in a notebook's cell."""

import os
import sys
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from html import escape

from evalreport.compiler.progress import Progress
from evalreport.core.terminal import inert, say
from evalreport.results.wording import count


class Remarks(Progress):
    """Progress that prints its remarks to standard error."""

    def remark(self, text: str) -> None:
        say(text, error=True)


class Quiet(Remarks):
    """Progress for `--quiet`, which prints only remarks."""

    def inform(self, text: str) -> None:
        pass


class _Counting(Remarks, ABC):
    """Progress that counts the fits, and shows the count at most once in `_seconds`."""

    _seconds: float

    def start(self, label: str, fits: int) -> None:
        self._label, self._fits, self._done, self._last = label, fits, 0, time.monotonic()

    def advance(self, fits: int) -> None:
        self._done += fits
        # Ties and failures in halving add fits to the plan.
        self._fits = max(self._fits, self._done)
        if time.monotonic() - self._last > self._seconds:
            self._last = time.monotonic()
            self._show()

    @abstractmethod
    def _show(self) -> None: ...


class Lines(_Counting):
    """Progress for a log: a plain line at the start, and another every ten seconds."""

    _seconds = 10

    def start(self, label: str, fits: int) -> None:
        super().start(label, fits)
        if fits:
            say(f"{label}: {count(fits, 'fit')}", error=True)

    def _show(self) -> None:
        say(f"{self._label}: {self._done:,} of {self._fits:,} done", error=True)


class Bar(Remarks):
    """Progress for a terminal, as a bar."""

    def start(self, label: str, fits: int) -> None:
        from rich import progress
        from rich.console import Console

        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True, no_color=bool(os.environ.get("NO_COLOR"))),
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task(inert(label), total=fits)
        self._bar.start()

    def advance(self, fits: int) -> None:
        self._bar.advance(self._task, fits)

    def finish(self) -> None:
        self._bar.stop()


class NotebookBar(_Counting):
    """Progress for a notebook, as a bar that needs no widgets, and leaves nothing behind."""

    # A notebook keeps each update of a cell until the cell ends.
    _seconds = 0.2

    def start(self, label: str, fits: int) -> None:
        super().start(label, fits)
        self._handle = sys.modules["IPython.display"].display(
            self._bar(), raw=True, display_id=True
        )

    def _show(self) -> None:
        self._handle.update(self._bar(), raw=True)

    def finish(self) -> None:
        self._handle.update({"text/html": "", "text/plain": ""}, raw=True)

    def _bar(self) -> dict[str, str]:
        text = f"{inert(self._label)}: {self._done:,} of {count(self._fits, 'fit')}"
        bar = f'<progress value="{self._done}" max="{self._fits or 1}"></progress>'
        return {"text/html": f"{bar} {escape(text)}", "text/plain": text}


def watch(*, quiet: bool) -> Progress:
    """The progress display: quiet, a bar if standard error is a terminal, or else log lines."""
    return Quiet() if quiet else Bar() if sys.stderr.isatty() else Lines()


def for_caller(*, quiet: bool) -> Progress:
    """The progress display of a call from Python. A log gets none, as no one waits for it."""
    if not quiet and _is_notebook():
        return NotebookBar()
    return Bar() if not quiet and sys.stderr.isatty() else Quiet()


def _is_notebook() -> bool:
    with suppress(KeyError):
        return hasattr(sys.modules["IPython"].get_ipython(), "kernel")
    return False
