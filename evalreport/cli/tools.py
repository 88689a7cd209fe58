"""The commands that take no study, model or site: `evalreport schema` and `evalreport cache`."""

from pathlib import Path
from typing import Annotated

import typer

from evalreport.cli import program
from evalreport.cli.program import app, examples
from evalreport.core.cache import DEFAULT_FOLDER

_Days = Annotated[
    float,
    typer.Option(
        "--days", metavar="N", min=0, help="Keep entries used within N days; 0 removes all."
    ),
]


@app.command(epilog=examples("evalreport schema > evalreport.schema.json"))
def schema() -> None:
    """Print the study language as JSON Schema, for editors.

    Save it beside a study. Editors that use Taplo then complete the study's keys, if its first
    line names the file:

    \b
    #:schema ./evalreport.schema.json
    """
    import json

    from evalreport.commands import schema as command

    print(json.dumps(command.schema(), indent=2))


cache_app = typer.Typer(help="Look after the cache.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(cache_app, name="cache")


@cache_app.command("info", epilog=examples("evalreport cache info"))
def cache_info(cache: program.CacheFolder = Path(DEFAULT_FOLDER)) -> None:
    """Say what the cache holds."""
    from evalreport.commands import cache as command
    from evalreport.core import terminal

    terminal.say(*command.info(cache))


@cache_app.command("prune", epilog=examples("evalreport cache prune --days 7"))
def cache_prune(cache: program.CacheFolder = Path(DEFAULT_FOLDER), days: _Days = 30) -> None:
    """Remove the entries that no recent build has needed."""
    from evalreport.commands import cache as command
    from evalreport.core import terminal

    terminal.say(*command.prune(cache, days))
