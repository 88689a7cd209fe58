"""The commands `evalreport fit` and `evalreport predict`, which save a model and use it."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from evalreport.cli import program
from evalreport.cli.program import app, examples, interruptible
from evalreport.core.cache import DEFAULT_FOLDER

_Model = Annotated[str, typer.Option("--model", metavar="NAME", help="The model to fit.")]
_File = Annotated[
    Path,
    typer.Option("-o", "--output", metavar="FILE", help="A joblib file, or a .skops file."),
]
_Dataset = Annotated[
    str | None,
    typer.Option("--dataset", metavar="NAME", help="The dataset, if the model is on several."),
]
_AllRows = Annotated[bool, typer.Option("--all-rows", help="Fit on the final test set too.")]
_Saved = Annotated[Path, typer.Argument(metavar="FILE", help="A model that evalreport fit wrote.")]
_Data = Annotated[Path, typer.Argument(metavar="DATA", help="The rows. They need no target.")]
_Encoding = Annotated[
    str | None,
    typer.Option(
        "--encoding", metavar="NAME", help="The data's text encoding. Default: the study's."
    ),
]
_Columns = Annotated[
    str | None,
    typer.Option(
        "--columns",
        metavar="HEADER",
        help="The columns to write, between commas. Each is a name, or NAME=SOURCE to rename it.",
    ),
]
_Steps = Annotated[
    int | None,
    typer.Option(
        "--steps",
        metavar="N",
        min=1,
        help="How far to forecast past rows that all have a target. Default: the study's horizon.",
    ),
]
_Trust = Annotated[
    list[str] | None,
    typer.Option("--trust", metavar="TYPE", help="A type that a skops file may hold. Repeatable."),
]


@app.command(epilog=examples("evalreport fit churn.toml --model forest -o forest.joblib"))
def fit(
    study: program.Study,
    model: _Model,
    output: _File,
    dataset: _Dataset = None,
    all_rows: _AllRows = False,
    jobs: program.Jobs = None,
    cache: program.CacheFolder = Path(DEFAULT_FOLDER),
    no_cache: program.NoCache = False,
    quiet: program.Quiet = False,
) -> None:
    """Tune and fit one model, and save it as a scikit-learn pipeline."""
    with interruptible():
        from evalreport.commands import fit as command
        from evalreport.compiler import displays
        from evalreport.core import terminal

        kept, progress = None if no_cache else cache, displays.watch(quiet=quiet)
        command.fit(
            study,
            model,
            dataset=dataset,
            all_rows=all_rows,
            output=output,
            jobs=jobs,
            cache=kept,
            progress=progress,
        )
    terminal.say(*(f"warning: {text}" for text in progress.warnings), error=True)
    if not quiet:
        terminal.say(f"Wrote {output}.")


@app.command(
    epilog=examples(
        "evalreport predict forest.joblib new.csv -o predictions.csv",
        "evalreport predict forest.joblib test.csv --columns id,target=probability",
    )
)
def predict(
    file: _Saved,
    data: _Data,
    output: program.Table = None,
    columns: _Columns = None,
    steps: _Steps = None,
    trust: _Trust = None,
    encoding: _Encoding = None,
) -> None:
    """Write a fitted model's predictions as CSV. Loading a joblib file runs code.

    The columns are `id`, `prediction` and any `probability_LABEL` or `quantile_LEVEL`. `--columns`
    picks among those, the data's own, the positive class's `probability`, and `row`, which counts
    from 1. It warns of unseen categories, and of libraries whose versions differ from those at the
    fit. A model with `lags`, or a `forecaster`, takes rows with a target as history, and forecasts
    the others or else the next steps.
    """
    with interruptible():
        from evalreport.commands import predict as command
        from evalreport.core import terminal

        def warn(text: str) -> None:
            terminal.say(f"warning: {text}", error=True)

        with contextlib.redirect_stdout(sys.stderr):
            table = command.predict(file, data, trust or (), warn, output, encoding, columns, steps)
        if output is not None:
            table.save(output)
        else:
            with terminal.document() as stdout:
                stdout.writelines(table.lines())
