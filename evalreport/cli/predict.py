"""The command `evalreport predict`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from evalreport.cli import program
from evalreport.cli.interrupts import interruptible
from evalreport.cli.program import app, examples

_File = Annotated[Path, typer.Argument(metavar="FILE", help="A model that evalreport fit wrote.")]
_Data = Annotated[Path, typer.Argument(metavar="DATA", help="The rows. They need no target.")]
_Trust = Annotated[
    list[str] | None,
    typer.Option("--trust", metavar="TYPE", help="A type that a skops file may hold. Repeatable."),
]


@app.command(epilog=examples("evalreport predict forest.joblib new.csv -o predictions.csv"))
def predict(file: _File, data: _Data, output: program.Table = None, trust: _Trust = None) -> None:
    """Write a fitted model's predictions as CSV. Loading a joblib file runs code.

    The columns are `id`, `prediction` and any `probability_LABEL`. It warns of unseen categories,
    and of libraries whose versions differ from those at the fit.
    """
    with interruptible():
        from evalreport.cli import terminal
        from evalreport.commands import predict as command

        def warn(text: str) -> None:
            terminal.say(f"warning: {text}", error=True)

        with contextlib.redirect_stdout(sys.stderr):
            table = command.predict(file, data, trust or (), warn, output)
        if output is not None:
            table.save(output)
        else:
            with terminal.document() as stdout:
                stdout.writelines(table.lines())
