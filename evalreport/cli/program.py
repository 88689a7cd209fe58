"""The program to which each command adds itself, and the options that several share."""

from pathlib import Path
from typing import Annotated

import typer

Studies = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Study files, or folders of them.")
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
    typer.Option("--cache-size", metavar="MB", min=0, help="Past this, the cache is pruned."),
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="URL", help="Run the fits on a Dask cluster.")
]
Templates = Annotated[
    Path | None,
    typer.Option("--templates", metavar="DIR", help="Templates that override the built-in ones."),
]
Study = Annotated[Path, typer.Argument(metavar="STUDY", help="A study file.")]
Table = Annotated[
    Path | None, typer.Option("-o", "--output", metavar="FILE", help="Default: standard output.")
]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"evalreport {version('evalreport')}")
        raise typer.Exit


def examples(*lines: str) -> str:
    """The end of a command's help. The first character keeps its lines from being rewrapped."""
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
