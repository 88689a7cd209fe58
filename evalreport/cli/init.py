"""The command `evalreport init`."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer

from evalreport.cli.program import app, examples, interruptible

_Data = Annotated[
    list[Path],
    typer.Argument(
        metavar="DATA...",
        help="A data file, a Parquet folder, or a glob in quotes. With --scores, any number of "
        "tables, logs and folders of them.",
    ),
]
_Target = Annotated[
    str | None, typer.Option("--target", metavar="COLUMN", help="The column to predict.")
]
_Scores = Annotated[
    list[str] | None,
    typer.Option(
        "--scores",
        metavar="COLUMN",
        help="In place of --target: the column, metric or scorer with the grades. Repeatable.",
    ),
]
_Id = Annotated[
    str | None,
    typer.Option("--id", metavar="COLUMN", help="With --scores: the items' ids. Default: guessed."),
]
_TestShare = Annotated[
    str | None,
    typer.Option(
        "--test-share",
        metavar="SHARE",
        help="For scores by fold: the share of the rows that a fold tested, or a table of each "
        "dataset's train and test sizes.",
    ),
]
_History = Annotated[
    Path | None,
    typer.Option(
        "--history",
        metavar="FILE",
        help="For a backtest: the series' values. Default: the one file beside it that has them.",
    ),
]
_NewStudy = Annotated[
    Path | None,
    typer.Option(
        "-o", "--output", metavar="FILE", help="The study. Default: the data's name, with .toml."
    ),
]
_Task = Annotated[
    Literal["classification", "regression"] | None,
    typer.Option("--task", help="The task: classification or regression. Default: guessed."),
]
_Encoding = Annotated[
    str | None,
    typer.Option(
        "--encoding", metavar="NAME", help="The text encoding, such as cp1252. Default: UTF-8."
    ),
]
_Sheet = Annotated[str | None, typer.Option("--sheet", metavar="NAME", help="A workbook's sheet.")]
_Decimal = Annotated[
    str | None,
    typer.Option("--decimal", metavar="CHAR", help="The decimal separator: a point or a comma."),
]
_Missing = Annotated[
    list[str] | None,
    typer.Option(
        "--missing", metavar="CELL", help="A cell that means a missing value. Repeatable."
    ),
]


@app.command(
    epilog=examples(
        "evalreport init customers.csv --target churned",
        "evalreport init sales.csv --target units --encoding cp1252 -o studies/sales.toml",
        "evalreport init backtest.csv --target y --history sales.csv",
        "evalreport init results.jsonl --scores passed",
        "evalreport init logs/ --scores exact_match",
    )
)
def init(
    data: _Data,
    target: _Target = None,
    scores: _Scores = None,
    item: _Id = None,
    test_share: _TestShare = None,
    history: _History = None,
    output: _NewStudy = None,
    task: _Task = None,
    encoding: _Encoding = None,
    sheet: _Sheet = None,
    decimal: _Decimal = None,
    missing: _Missing = None,
) -> None:
    """Write a starter study for a data file, or for graded items. It overwrites nothing.

    It guesses the task, identifiers, groups, times, cutoffs and other tools' predictions, and
    states each guess and question in the study's comments.
    """
    if (target is None) == (not scores):
        raise typer.BadParameter(
            "give either the column to predict, or the one that grades each item.",
            param_hint="--target or --scores",
        )
    if scores and task:
        raise typer.BadParameter("goes with --target.", param_hint="--task")
    if scores and history:
        raise typer.BadParameter("goes with --target.", param_hint="--history")
    if not scores and item:
        raise typer.BadParameter("goes with --scores.", param_hint="--id")
    if not scores and test_share:
        raise typer.BadParameter("goes with --scores.", param_hint="--test-share")
    if not scores and len(data) > 1:
        advice = "Put a glob in quotes. Give a backtest's history as --history."
        raise typer.BadParameter(f"--target takes one. {advice}", param_hint="DATA")
    read = {"encoding": encoding, "sheet": sheet, "decimal": decimal, "missing": missing}
    with interruptible():
        from evalreport.cli.checked import at_most, brief_lines
        from evalreport.commands.init import starter as command
        from evalreport.commands.init.graded import starter as graded
        from evalreport.core import terminal
        from evalreport.results.wording import count

        given = {key: value for key, value in read.items() if value}
        if target is None:
            started = graded.init(data, scores or [], item, output, given, test_share)
        else:
            started = command.init(data[0], target, output, task, given, history)
    study = shlex.quote(str(started.study))
    in_study = "in the study's comments"
    remarks = started.remarks if target else at_most(started.remarks, in_study)
    if isinstance(started.checked, Sequence):
        questions = [f"question: {problem.key}: {problem.message}" for problem in started.checked]
        terminal.say(*remarks, *at_most(questions, in_study), "")
        then = f"Answer the {count(len(questions), 'question')} in its comments"
    else:
        terminal.say(*brief_lines(started.checked), *remarks, "")
        then = "Read its comments"
    terminal.say(f"Wrote {started.study}. {then}, then run: evalreport build {study}")
