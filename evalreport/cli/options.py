"""The arguments and options that several commands share, each with its help."""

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
