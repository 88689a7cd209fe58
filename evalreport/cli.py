"""The command line: arguments in, text and an exit status out. Commands import their work late."""

import atexit
import contextlib
import gc
import io
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from evalreport.cache import DEFAULT_FOLDER
from evalreport.errors import EvalreportError, InputError
from evalreport.interrupts import interruptible

FAILED, BAD_INPUT = 1, 2

app = typer.Typer(
    help="Turn TOML studies into model cards that say which model is better, and how sure that is.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Studies = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Study files, or folders of them.")
]
Output = Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The site's folder.")]
Quiet = Annotated[bool, typer.Option("-q", "--quiet", help="Print only what went wrong.")]
Jobs = Annotated[
    int | None, typer.Option("-j", "--jobs", metavar="N", help="Cores to use. Default: all.")
]
CacheFolder = Annotated[Path, typer.Option("--cache", metavar="DIR", help="The cache's folder.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="URL", help="Run the fits on a Dask cluster.")
]
Strict = Annotated[bool, typer.Option("--strict", help="Exit with status 1 on any warning.")]
Prune = Annotated[bool, typer.Option("--prune", help="Remove the site's other studies.")]
Templates = Annotated[
    Path | None,
    typer.Option("--templates", metavar="DIR", help="Templates that override the built-in ones."),
]
Days = Annotated[
    float, typer.Option("--days", metavar="N", min=0, help="What counts as recent; 0 removes all.")
]
Port = Annotated[
    int, typer.Option("--port", metavar="N", min=0, max=65535, help="0 picks a free port.")
]


@app.command()
def build(
    paths: Studies,
    output: Output = Path("site"),
    jobs: Jobs = None,
    cache: CacheFolder = Path(DEFAULT_FOLDER),
    no_cache: NoCache = False,
    strict: Strict = False,
    prune: Prune = False,
    scheduler: Scheduler = None,
    templates: Templates = None,
    quiet: Quiet = False,
) -> None:
    """Evaluate studies and write their site."""
    with interruptible():
        from evalreport import terminal
        from evalreport.commands import build as command

        studies = command.build(
            paths,
            output,
            jobs=jobs,
            cache=None if no_cache else cache,
            prune=prune,
            scheduler=scheduler,
            templates=templates,
            progress=terminal.watch(quiet=quiet),
        )
    if not quiet:
        terminal.say(*(line for results in studies for line in terminal.summary(results)))
        terminal.say("", f"Site: {output / 'index.html'}")
    warnings = [line for results in studies for line in terminal.warnings(results)]
    failures = [line for results in studies for line in terminal.failures(results)]
    terminal.say(*(warnings if strict or not quiet else ()), *failures, error=True)
    if failures or (strict and warnings):
        raise typer.Exit(FAILED)


@app.command()
def check(paths: Studies) -> None:
    """Validate studies and their data, and count the fits, without fitting."""
    with interruptible():
        from evalreport import terminal
        from evalreport.commands import check as command

        checked = command.check(paths)
    terminal.say(*terminal.checked_lines(checked))


@app.command()
def serve(
    paths: Studies,
    output: Output = Path("site"),
    port: Port = 8000,
    jobs: Jobs = None,
    cache: CacheFolder = Path(DEFAULT_FOLDER),
    no_cache: NoCache = False,
    templates: Templates = None,
) -> None:
    """Build studies, serve their site on this machine, and rebuild it on a change."""
    from evalreport import terminal
    from evalreport.commands import serve as command
    from evalreport.commands.watching import Inputs

    options = _options(
        output=output, jobs=jobs, cache=cache, no_cache=no_cache, templates=templates
    )
    # Either signal then ends the running build too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        inputs = Inputs(paths, output, templates)
        command.serve(inputs, options, port, lambda line: terminal.say(line, error=True))


cache_app = typer.Typer(help="Look after the cache.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(cache_app, name="cache")


@cache_app.command("info")
def cache_info(cache: CacheFolder = Path(DEFAULT_FOLDER)) -> None:
    """Say what the cache holds."""
    from evalreport import terminal
    from evalreport.commands import cache as command

    terminal.say(*command.info(cache))


@cache_app.command("prune")
def cache_prune(cache: CacheFolder = Path(DEFAULT_FOLDER), days: Days = 30) -> None:
    """Remove the entries that no recent build has needed."""
    from evalreport import terminal
    from evalreport.commands import cache as command

    terminal.say(*command.prune(cache, days))


def _options(**values: object) -> list[str]:
    """Parsed options as arguments again, for `serve` to hand to each build."""
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in values.items()
        if value is not None and value is not False
    ]


def main() -> None:
    # The libraries make millions of lasting objects, which are slow to sweep again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="evalreport")
    except EvalreportError as error:
        from evalreport import terminal

        problems = error.problems if isinstance(error, InputError) else [error]
        terminal.say(*(f"error: {problem}" for problem in problems), error=True)
        sys.exit(BAD_INPUT)
