"""`evalreport init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from evalreport.cli.interrupts import interruptible
from evalreport.cli.program import app, examples
from evalreport.results.base import TaskName

_Data = Annotated[
    Path, typer.Argument(metavar="DATA", help="A data file, a Parquet folder, or a glob in quotes.")
]
_Target = Annotated[str, typer.Option("--target", metavar="COLUMN", help="The column to predict.")]
_NewStudy = Annotated[
    Path | None,
    typer.Option("-o", "--output", metavar="FILE", help="Default: the data's name, with .toml."),
]
_Task = Annotated[
    TaskName | None,
    typer.Option("--task", help="Default: guessed from the target's values."),
]
_Encoding = Annotated[
    str | None, typer.Option("--encoding", metavar="NAME", help="Such as cp1252. Default: UTF-8.")
]
_Sheet = Annotated[str | None, typer.Option("--sheet", metavar="NAME", help="A workbook's sheet.")]
_Decimal = Annotated[
    str | None, typer.Option("--decimal", metavar="MARK", help="A point or a comma.")
]
_Missing = Annotated[
    list[str] | None,
    typer.Option("--missing", metavar="CELL", help="Means a missing value. Repeatable."),
]


@app.command(
    epilog=examples(
        "evalreport init customers.csv --target churned",
        "evalreport init sales.csv --target units --encoding cp1252 -o studies/sales.toml",
    )
)
def init(
    data: _Data,
    target: _Target,
    output: _NewStudy = None,
    task: _Task = None,
    encoding: _Encoding = None,
    sheet: _Sheet = None,
    decimal: _Decimal = None,
    missing: _Missing = None,
) -> None:
    """Write a starter study for a data file. It overwrites nothing."""
    read = {"encoding": encoding, "sheet": sheet, "decimal": decimal, "missing": missing}
    with interruptible():
        from evalreport.cli import terminal
        from evalreport.compiler.starter import init as command

        given = {key: value for key, value in read.items() if value}
        started = command.init(data, target, output, task, given)
    study = shlex.quote(str(started.study))
    terminal.say(*terminal.checked(started.checked[0]), *started.remarks, "")
    terminal.say(f"Wrote {started.study}. Read its comments, then run: evalreport build {study}")
