"""What the command line prints. Users' text is never read as markup or as control codes."""

import io
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from evalreport.compiler.progress import Progress
from evalreport.core.errors import EvalreportError, InputError, without_markers
from evalreport.results.findings import Finding, likewise, told_once
from evalreport.results.study import Results
from evalreport.results.wording import count, in_full, joined, quoted

if TYPE_CHECKING:
    from evalreport.commands.check import CheckedStudy

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """Text that is safe to print: one line, with control characters spelt out."""
    text = without_markers(text)
    return _CONTROL.sub(lambda match: " " if match[0] in "\n\r\t" else ascii(match[0])[1:-1], text)


def say(*lines: str, error: bool = False) -> None:
    """Prints lines safely, to standard output or else standard error."""
    for line in lines:
        print(inert(line), file=sys.stderr if error else sys.stdout, flush=True)


@contextmanager
def document() -> Iterator[TextIO]:
    """Yields stdout for writing a document: exact UTF-8, or escaped if it is a terminal."""
    if sys.stdout.isatty():
        with io.StringIO() as held:
            yield held
            say(*held.getvalue().removesuffix("\n").split("\n"))
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    yield sys.stdout
    sys.stdout.flush()


class Remarks(Progress):
    """Progress that prints its remarks to standard error."""

    def remark(self, text: str) -> None:
        say(text, error=True)


class Quiet(Remarks):
    """Progress for `--quiet`, which prints only remarks."""

    def inform(self, text: str) -> None:
        pass


class Lines(Remarks):
    """Progress for a log: a plain line at the start, and another every ten seconds."""

    def start(self, label: str, fits: int) -> None:
        self._label, self._fits, self._done, self._last = label, fits, 0, time.monotonic()
        say(f"{label}: {count(fits, 'fit')}", error=True)

    def advance(self, fits: int) -> None:
        self._done += fits
        # Ties and failures in halving add fits to the plan.
        self._fits = max(self._fits, self._done)
        if time.monotonic() - self._last > 10:
            self._last = time.monotonic()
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


def watch(*, quiet: bool) -> Progress:
    """The progress display: quiet, a bar if standard error is a terminal, or else log lines."""
    return Quiet() if quiet else Bar() if sys.stderr.isatty() else Lines()


def errors(error: EvalreportError) -> list[str]:
    problems = error.problems if isinstance(error, InputError) else [error]
    return [f"error: {problem}" for problem in problems]


def failures(results: Results) -> Iterator[str]:
    for name, dataset in results.datasets.items():
        for key, model in sorted(dataset.models.items()):
            if model.status == "failed":
                yield failure(f"{results.study}/{name}/{key}", model.error)


def failure(where: str, error: str | None) -> str:
    return f"failed: {where}: {in_full(error or '')}"


def failed_gates(results: Results) -> Iterator[str]:
    for gate in results.failed_gates():
        yield f"gate failed: {results.study}/{gate.dataset}: {in_full(gate.message)}"


def warnings(results: Results) -> Iterator[str]:
    """A line for each warning that is not muted."""
    by_dataset = {name: dataset.warnings() for name, dataset in results.datasets.items()}
    for finding, (name, *others) in told_once(by_dataset):
        where = "/".join(filter(None, (results.study, name, finding.model)))
        yield _finding_line(where, finding, likewise(others))


def _finding_line(where: str, finding: Finding, also: str = "") -> str:
    kind = "muted" if finding.muted else finding.severity
    if finding.voids and not finding.muted:
        also = f" This voids the scores of {joined([*map(quoted, finding.voids)], 'models')}.{also}"
    return f"{kind}: {where}: {in_full(finding.message)}{also} [{finding.code}]"


def checked(study: "CheckedStudy") -> Iterator[str]:
    """The lines that `check` prints for one study."""
    from evalreport.execution.plan import count_fits

    for experiment, findings, unchecked in study.experiments:
        label, dataset = f"{study.name}/{experiment.name}", experiment.dataset
        title = dataset.task.positive_title
        positive = f' (positive: "{title}")' if title else ""
        models = count(len(experiment.models), "model")
        if not dataset.task.has_target:
            yield f"{label}: scores of {models} on {count(len(dataset.y), 'item')}."
        else:
            unasked = set(dataset.on_request) - experiment.features.keys()
            yield (
                f"{label}: {dataset.task.name}{positive}, {count(len(dataset.y), 'row')}, "
                f"{count(len(dataset.features) - len(unasked), 'feature')}. "
                f"{experiment.splits.description}. "
                f"{models} with the baseline, {count(count_fits(experiment), 'fit')}."
            )
        for reading in experiment.readings:
            yield f"read: {'/'.join(filter(None, (label, reading.model)))}: {reading.text}"
        yield from (_finding_line(label, finding) for finding in findings)
        yield from (f"not checked: {label}: {c.reason} [{c.code}]" for c in unchecked)
    if study.outlook:
        yield f"{study.name}: {study.outlook}"
