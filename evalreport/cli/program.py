"""The typer application, and what its commands share: options, exit statuses and Ctrl-C."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from evalreport.core.errors import BAD_INPUT, FAILED, GATE_FAILED

INTERRUPTED = 130
_SECONDS_TO_TIDY = 1.0
# In order of precedence.
EXIT_STATUSES = {
    INTERRUPTED: "Ctrl-C.",
    BAD_INPUT: "Bad input, or a file, cluster, port or memory failed. Any old site stands.",
    GATE_FAILED: "A gate failed. The site is written.",
    FAILED: "A model failed, or `--strict` met a warning. The site is written.",
    0: "Success.",
}

Studies = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Study files, or folders of TOML studies.")
]
Output = Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The site's folder.")]
Quiet = Annotated[
    bool, typer.Option("-q", "--quiet", help="Print only failures, and warnings about files.")
]
Jobs = Annotated[
    int | None, typer.Option("-j", "--jobs", metavar="N", help="Cores to use. Default: all.")
]
CacheFolder = Annotated[Path, typer.Option("--cache", metavar="DIR", help="The cache's folder.")]
CacheSize = Annotated[
    float,
    typer.Option(
        "--cache-size", metavar="MB", min=0, help="The size past which the cache is pruned."
    ),
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="URL", help="Run the fits on a Dask cluster.")
]
Templates = Annotated[
    Path | None,
    typer.Option("--templates", metavar="DIR", help="A folder with your own base.html."),
]
Study = Annotated[Path, typer.Argument(metavar="STUDY", help="A study file.")]
Table = Annotated[
    Path | None,
    typer.Option("-o", "--output", metavar="FILE", help="The CSV file. Default: standard output."),
]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"evalreport {version('evalreport')}")
        raise typer.Exit


def exit_statuses() -> str:
    """An epilog that lists the exit statuses."""
    lines = (f"  {status:>3}  {meaning}" for status, meaning in EXIT_STATUSES.items())
    return "\n".join(["\b", "Exit status:", *lines])


def examples(*lines: str) -> str:
    """An epilog of example commands. Its leading backspace keeps them from being rewrapped."""
    return "\n".join(["\b", "Examples:", *(f"  {line}" for line in lines)])


app = typer.Typer(
    help="Turn TOML studies into model cards that say which model is better, and how sure that is.",
    no_args_is_help=True,
    epilog=examples("evalreport init data.csv --target churned", "evalreport build data.toml"),
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Show the version and exit."
        ),
    ] = False,
) -> None:
    pass


@contextmanager
def interruptible() -> Iterator[None]:
    """Ends the process on Ctrl-C, even if a library swallows the interrupt or changes its type."""
    pressed = threading.Event()

    def interrupt(*_: object) -> NoReturn:
        pressed.set()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        threading.Timer(_SECONDS_TO_TIDY, os._exit, [INTERRUPTED]).start()
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        if pressed.is_set():
            print("Interrupted.", file=sys.stderr, flush=True)
            # Skip normal shutdown, which could hang or crash on a thread that is still fitting.
            os._exit(INTERRUPTED)
        signal.signal(signal.SIGINT, before)
