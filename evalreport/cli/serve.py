"""The command `evalreport serve`."""

import contextlib
import signal
import threading
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from evalreport.cli import program
from evalreport.cli.program import app, examples
from evalreport.core.cache import DEFAULT_FOLDER, DEFAULT_MEGABYTES

_Port = Annotated[
    int, typer.Option("--port", metavar="N", min=0, max=65535, help="The port; 0 picks a free one.")
]


@app.command(epilog=examples("evalreport serve churn.toml --port 8080"))
def serve(
    paths: program.Studies,
    output: program.Output = Path("site"),
    port: _Port = 8000,
    jobs: program.Jobs = None,
    cache: program.CacheFolder = Path(DEFAULT_FOLDER),
    cache_size: program.CacheSize = DEFAULT_MEGABYTES,
    no_cache: program.NoCache = False,
    templates: program.Templates = None,
) -> None:
    """Serve the site on this machine, and rebuild it on a change.

    Open pages reload. It answers only on 127.0.0.1, and serves no hidden file and nothing outside
    the site's folder.
    """
    from evalreport.commands.serve.loop import Server
    from evalreport.commands.serve.process import Processes
    from evalreport.commands.serve.watching import Watcher
    from evalreport.core import terminal

    flags = _flags(output=output, jobs=jobs, cache=cache, no_cache=no_cache, templates=templates)
    flags += _flags(cache_size=cache_size)
    say = partial(terminal.say, error=True)
    builder = Processes([*flags, "--", *map(str, paths)], say)
    # Treat SIGTERM as Ctrl-C, so that either stops the running build too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.closing(builder):
        Server(Watcher(paths, output, templates), builder, port, say).run(threading.Event())


def _flags(**values: object) -> list[str]:
    """Turns parsed options back into arguments, for `serve` to hand to each build."""
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in values.items()
        if value is not None and value is not False
    ]
