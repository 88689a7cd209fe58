"""The commands `evalreport build`, and `evalreport check`, which stops before the fits."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from evalreport.cli import program
from evalreport.cli.program import app, examples, exit_statuses, interruptible
from evalreport.core.cache import DEFAULT_FOLDER, DEFAULT_MEGABYTES
from evalreport.core.errors import FAILED, GATE_FAILED, EvalreportError

_Strict = Annotated[
    bool,
    typer.Option(
        "--strict",
        help="Exit with status 1 on any warning that is not muted, including dead links.",
    ),
]
_Prune = Annotated[bool, typer.Option("--prune", help="Remove the site's other studies.")]
_Verbose = Annotated[bool, typer.Option("-v", "--verbose", help="Print every model and pair.")]

# Hidden options that `serve` passes. The build reports its progress to the --events file, or
# without that option waits for the file's name on stdin.
_Served = Annotated[bool, typer.Option("--served", hidden=True)]
_Events = Annotated[Path | None, typer.Option("--events", hidden=True)]


@app.command(
    epilog=examples("evalreport build studies/", "evalreport build churn.toml -o public --strict")
    + f"\n\n{exit_statuses()}"
)
def build(
    paths: program.Studies,
    output: program.Output = Path("site"),
    jobs: program.Jobs = None,
    cache: program.CacheFolder = Path(DEFAULT_FOLDER),
    cache_size: program.CacheSize = DEFAULT_MEGABYTES,
    no_cache: program.NoCache = False,
    strict: _Strict = False,
    prune: _Prune = False,
    scheduler: program.Scheduler = None,
    templates: program.Templates = None,
    quiet: program.Quiet = False,
    verbose: _Verbose = False,
    served: _Served = False,
    events: _Events = None,
) -> None:
    """Evaluate studies and write their site.

    A folder stands for the `*.toml` files directly in it, except hidden ones and `pyproject.toml`.
    The decision and leaderboard go to stdout, and progress and warnings to stderr.
    """
    with interruptible(), ExitStack() as stack:
        from evalreport.commands.serve.events import Relay
        from evalreport.commands.serve.standby import follow_server, stand_by
        from evalreport.compiler import build as command
        from evalreport.compiler import displays
        from evalreport.core import terminal
        from evalreport.execution.pool import Pool
        from evalreport.report import summary

        pool = stack.enter_context(Pool(jobs, scheduler))
        if served:
            order = follow_server()
            events = events or stand_by(order, paths, pool)
            if not events:
                return
        progress, changes = displays.watch(quiet=quiet), list[str]()
        relay = Relay(progress, events) if events else None
        try:
            studies = command.build(
                paths,
                output,
                cache=None if no_cache else cache,
                cache_size=cache_size,
                prune=prune,
                templates=templates,
                progress=relay or progress,
                pool=pool,
                on_write=lambda site: changes.extend(site.warnings() if quiet else site.lines()),
            )
        except EvalreportError as error:
            if relay:
                relay.end(terminal.errors(error), published=False)
            raise
    if quiet:
        terminal.say(*changes)
    else:
        for results in studies:
            terminal.say(*summary.summary(results, verbose=verbose))
        terminal.say("", *changes, f"Site: {output / 'index.html'}")
    findings = [line for results in studies for line in summary.warnings(results)]
    warnings = findings if strict or not quiet else []
    warnings += [f"warning: {text}" for text in (relay or progress).warnings]
    failures = [line for results in studies for line in summary.failures(results)]
    if relay:
        relay.end(failures, published=True)
    terminal.say(*warnings, *failures, error=True)
    unmet = [line for results in studies for line in summary.failed_gates(results)]
    if unmet:
        terminal.say(*unmet, error=True)
        raise typer.Exit(GATE_FAILED)
    if failures or (strict and warnings):
        raise typer.Exit(FAILED)


@app.command(epilog=examples("evalreport check studies/"))
def check(paths: program.Studies) -> None:
    """Validate studies and their data, without fitting.

    It prints how the data was read, the findings about it and the number of fits. It does import a
    study's modules and call its loaders.
    """
    with interruptible():
        from evalreport.cli.checked import checked_lines
        from evalreport.commands import check as command
        from evalreport.core import terminal
        from evalreport.execution.plan import count_fits
        from evalreport.results.wording import count

        checked = command.check(paths)
    fits = sum(count_fits(experiment) for study in checked for experiment, *_ in study.experiments)
    terminal.say(*(line for study in checked for line in checked_lines(study)))
    terminal.say(f"No problem stops a build. {count(fits, 'fit')} in all.")
